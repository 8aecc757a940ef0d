import * as z from 'zod'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import { protectedProcedure, publicProcedure, refusing, router } from '../trpc.ts'
import { listGrants, readGrant, saveGrant } from './grants.ts'
import { moneyUnder, readSessions } from './money.ts'
import { notesSchema } from './notes.ts'

const byId = z.object({ id: Envelope.hash })

export const delegationsRouter = router({
  list: protectedProcedure
    .input(z.object({ cursor: z.int32().nonnegative().nullish() }))
    .query(({ ctx, input }) => listGrants(ctx.db, ctx.user, input.cursor ?? 0)),
  get: protectedProcedure.input(byId).query(({ ctx, input }) => readGrant(ctx.db, ctx.user, input.id)),
  save: protectedProcedure
    .concat(refusing)
    .input(notesSchema.extend({ chain: z.unknown(), revocation: z.unknown().optional() }))
    .mutation(({ ctx, input }) => saveGrant(ctx.db, ctx.user, input)),
  remove: protectedProcedure.input(byId).mutation(async ({ ctx, input }) => {
    await ctx.db.grant.deleteMany({ where: { owner: ctx.user, id: input.id } })
  }),
  money: protectedProcedure
    .input(byId.extend({ rootId: Envelope.hash }))
    .query(({ ctx, input }) => moneyUnder(ctx, ctx.user, input)),
  /** How the sessions that a log's vouchers name have ended. */
  sessions: publicProcedure
    .input(z.object({ ids: z.array(z.int64()).max(100) }))
    .query(({ ctx, input }) => readSessions(ctx.db, { id: { in: input.ids } })),
})
