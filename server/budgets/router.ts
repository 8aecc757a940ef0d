import { TRPCError } from '@trpc/server'
import * as z from 'zod'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { boundedLine } from '../indexer/text.ts'
import { protectedProcedure, router } from '../trpc.ts'
import { listSessions } from './history.ts'
import { listKeys, nameKey, ownersAccount, readKeys } from './keys.ts'
import { spending } from './spending.ts'

const sessionsOnPage = 20
const longestName = 60
const key = z.object({ key: Deployment.address })

export const budgetsRouter = router({
  account: protectedProcedure.query(({ ctx }) => ownersAccount(ctx, ctx.user)),
  keys: protectedProcedure
    .input(z.object({ cursor: z.int32().nonnegative().nullish() }))
    .query(({ ctx, input }) => listKeys(ctx, ctx.user, input.cursor ?? 0)),
  key: protectedProcedure
    .input(key)
    .query(async ({ ctx, input }) => (await readKeys(ctx, ctx.user, [input.key]))[0] ?? null),
  nameKey: protectedProcedure
    .input(key.extend({ name: z.string().max(longestName) }))
    .mutation(async ({ ctx, input }) => {
      if (await nameKey(ctx, ctx.user, input.key, boundedLine(input.name, longestName))) return
      throw new TRPCError({ code: 'NOT_FOUND', message: 'You have given that key no budget.' })
    }),
  sessions: protectedProcedure
    .input(z.object({ open: z.boolean(), cursor: z.int64().nullish() }))
    .query(async ({ ctx, input: { open, cursor } }) => {
      const [rows, now] = await Promise.all([
        listSessions(ctx.db, ctx.user, { open, before: cursor ?? undefined, take: sessionsOnPage + 1 }),
        Chain.now(ctx.chain),
      ])
      const sessions = rows
        .slice(0, sessionsOnPage)
        .map((row) => ({ ...row, expired: row.expiresAt.getTime() <= now * 1000 }))
      return { sessions, next: rows.length > sessionsOnPage ? sessions.at(-1)?.id : undefined }
    }),
  spending: protectedProcedure.query(({ ctx }) => spending(ctx.db, ctx.user)),
})
