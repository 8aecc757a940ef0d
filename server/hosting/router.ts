import * as z from 'zod'
import * as Operators from '../../sdk/chain/Operators.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { protectedProcedure, router } from '../trpc.ts'
import { askHost } from './ask-host.ts'
import { activityOf } from './dashboard/activity.ts'
import { connectNode } from './dashboard/nodes.ts'
import { fuelOf, hostedOf, overviewOf } from './dashboard/overview.ts'
import { openSessions, settleNow } from './dashboard/sessions.ts'
import { requireHosted } from './hosted-node.ts'
import { consent } from './hot-key.ts'
import { quotas } from './quotas.ts'
import {
  addService,
  draftInput,
  obstacleToAdding,
  removeNode,
  removeService,
  replaceKey,
  setRunning,
} from './services.ts'
import { upstreamKey, upstreamSource } from './source.ts'

const sessionId = z
  .bigint()
  .min(0n)
  .lt(2n ** 63n)
const service = z.object({ id: z.string().max(64) })
const nodeUrl = z
  .string()
  .trim()
  .max(512)
  .pipe(z.url({ protocol: /^https?$/, error: 'Enter the whole URL, starting with https://.' }))
  .transform((url) => new URL(url).href)

/** The dashboard, for hosted and self-run nodes alike. */
export const operateRouter = router({
  overview: protectedProcedure
    .input(z.object({ page: z.int().min(1).max(100_000) }))
    .query(({ ctx, input }) => overviewOf(ctx, ctx.user, input.page)),
  activity: protectedProcedure.query(({ ctx }) => activityOf(ctx, ctx.user)),
  fuel: protectedProcedure
    .input(z.object({ address: Deployment.address }))
    .query(({ ctx, input }) => fuelOf(ctx, input.address)),
  sessions: protectedProcedure
    .input(z.object({ cursor: sessionId.nullish() }))
    .query(({ ctx, input }) => openSessions(ctx, ctx.user, input.cursor ?? undefined)),
  settle: protectedProcedure
    .input(z.object({ id: sessionId }))
    .mutation(({ ctx, input }) => settleNow(ctx, ctx.user, input.id)),
  connect: protectedProcedure
    .input(
      z.object({
        url: nodeUrl,
        token: z
          .string()
          .trim()
          .regex(/^[!-~]{16,512}$/, "A node's token has at least 16 characters, and no spaces."),
      }),
    )
    .mutation(({ ctx, input }) => connectNode(ctx, ctx.user, input)),
  disconnect: protectedProcedure
    .input(z.object({ url: z.string().max(2000) }))
    .mutation(async ({ ctx, input }) => {
      await ctx.db.connectedNode.deleteMany({ where: { operator: ctx.user, url: input.url } })
    }),
})

export const hostingRouter = router({
  offer: protectedProcedure.query(async ({ ctx }) => {
    const [packs, obstacle, operator, minimum] = await Promise.all([
      askHost(ctx.env, 'packs', ctx.user),
      obstacleToAdding(ctx, ctx.user),
      Operators.get(ctx.chain, ctx.user),
      Operators.minimumStake(ctx.chain),
    ])
    const stake = operator?.stake ?? 0n
    return { packs, obstacle, quotas, stakeNeeded: stake < minimum ? minimum - stake : 0n }
  }),
  node: protectedProcedure.query(({ ctx }) => hostedOf(ctx, ctx.user)),
  inspect: protectedProcedure
    .input(upstreamSource)
    .mutation(({ ctx, input }) => askHost(ctx.env, 'inspect', ctx.user, input)),
  add: protectedProcedure.input(draftInput).mutation(({ ctx, input }) => addService(ctx, ctx.user, input)),
  consent: protectedProcedure.mutation(({ ctx }) => consent(ctx, ctx.user)),
  replaceKey: protectedProcedure
    .input(service.extend({ key: upstreamKey }))
    .mutation(({ ctx, input }) => replaceKey(ctx, ctx.user, input)),
  remove: protectedProcedure
    .input(service)
    .mutation(({ ctx, input }) => removeService(ctx, ctx.user, input.id)),
  setRunning: protectedProcedure
    .input(z.object({ isRunning: z.boolean() }))
    .mutation(({ ctx, input }) => setRunning(ctx, ctx.user, input.isRunning)),
  config: protectedProcedure.query(async ({ ctx }) => {
    await requireHosted(ctx.db, ctx.user)
    return askHost(ctx.env, 'config', ctx.user)
  }),
  removeNode: protectedProcedure.mutation(({ ctx }) => removeNode(ctx, ctx.user)),
})
