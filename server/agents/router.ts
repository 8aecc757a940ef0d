import * as z from 'zod'
import { searchTools } from '../catalogue/tool-search.ts'
import { protectedProcedure, router } from '../trpc.ts'
import { listAgents, viewAgent } from './agent-view.ts'
import { built, createAgent, deleteAgent, ownAgent, readDelegation } from './agents.ts'
import { newToken } from './http.ts'
import { addModel, listModels, newModel } from './models.ts'
import { callInFull, listRuns, ownRun, runHeading, watchRun } from './run-view.ts'
import { cancelRun, decideStep, startRun } from './runs.ts'
import { nextTime, schedule } from './schedule.ts'
import { shortlist } from './shortlist.ts'
import { fromFile, longestInput, spec, toFile } from './spec.ts'

const id = z.object({ id: z.uuid() })
const building = z.object({ spec, modelId: z.string().optional() })
const step = id.extend({ key: z.string().regex(/^[\w/]{1,64}$/) })

/** Finds the agent that the input's id names, among the caller's own. */
const agentProcedure = protectedProcedure
  .input(id)
  .use(async ({ ctx, input, next }) => next({ ctx: { agent: await ownAgent(ctx.db, ctx.user, input.id) } }))

export const agentsRouter = router({
  list: protectedProcedure.query(({ ctx }) => listAgents(ctx.db, ctx.user)),
  /** What a step's description would find now, before its arguments and the run's limits narrow that. */
  matches: protectedProcedure.input(z.object({ find: z.string().max(200) })).query(async ({ ctx, input }) => {
    const { tools } = await searchTools(ctx.db, { q: input.find, limit: 100, offset: 0 })
    return (await shortlist(ctx.db, input.find, tools)).slice(0, 5)
  }),
  get: agentProcedure.query(({ ctx }) => viewAgent(ctx, ctx.agent)),
  create: protectedProcedure
    .input(building)
    .mutation(async ({ ctx, input }) =>
      createAgent(ctx, ctx.user, await built(ctx, ctx.user, input.spec, input.modelId)),
    ),
  update: agentProcedure.input(building).mutation(async ({ ctx, input }) => {
    await ctx.db.agent.update({
      where: { id: input.id },
      data: await built(ctx, ctx.user, input.spec, input.modelId),
    })
  }),
  duplicate: agentProcedure.mutation(({ ctx }) => {
    const original = fromFile(ctx.agent.spec)
    const copy = toFile({ ...original, name: `${original.name.slice(0, 55)} copy` })
    return createAgent(ctx, ctx.user, { spec: copy, modelId: ctx.agent.modelId })
  }),
  delete: agentProcedure.mutation(({ ctx }) => deleteAgent(ctx.db, ctx.agent)),
  setDelegation: agentProcedure
    .input(z.object({ file: z.string().max(500_000).nullable() }))
    .mutation(async ({ ctx, input }) => {
      const delegation = input.file === null ? null : await readDelegation(ctx, ctx.agent, input.file)
      await ctx.db.agent.update({ where: { id: input.id }, data: { delegation } })
    }),
  setSchedule: agentProcedure
    .input(z.object({ schedule: schedule.nullable() }))
    .mutation(async ({ ctx, input: { id, schedule } }) => {
      const data = {
        schedule: schedule && JSON.stringify(schedule),
        nextRunAt: schedule && nextTime(schedule),
      }
      await ctx.db.agent.update({ where: { id }, data })
    }),
  setToken: agentProcedure.input(z.object({ isOn: z.boolean() })).mutation(async ({ ctx, input }) => {
    const made = input.isOn ? newToken() : undefined
    await ctx.db.agent.update({ where: { id: input.id }, data: { tokenHash: made?.hash ?? null } })
    return made?.token
  }),
})

export const modelsRouter = router({
  list: protectedProcedure.query(({ ctx }) => listModels(ctx, ctx.user)),
  add: protectedProcedure.input(newModel).mutation(({ ctx, input }) => addModel(ctx, ctx.user, input)),
  remove: protectedProcedure.input(id).mutation(async ({ ctx, input }) => {
    await ctx.db.agentModel.deleteMany({ where: { id: input.id, owner: ctx.user } })
  }),
})

export const runsRouter = router({
  start: agentProcedure
    .input(
      z.object({ input: z.string().max(longestInput, `The input is at most ${longestInput} characters.`) }),
    )
    .mutation(({ ctx, input }) => startRun(ctx, ctx.agent, { trigger: 'page', input: input.input })),
  list: agentProcedure
    .input(z.object({ cursor: z.int32().nonnegative().nullish() }))
    .query(({ ctx, input }) => listRuns(ctx.db, input.id, input.cursor ?? 0)),
  get: protectedProcedure
    .input(id)
    .query(async ({ ctx, input }) => runHeading(await ownRun(ctx.db, ctx.user, input.id))),
  watch: protectedProcedure
    .input(id)
    .subscription(async ({ ctx, input, signal }) =>
      watchRun(ctx.db, (await ownRun(ctx.db, ctx.user, input.id)).id, signal),
    ),
  inFull: protectedProcedure
    .input(step)
    .query(({ ctx, input }) => callInFull(ctx.db, ctx.user, input.id, input.key)),
  decide: protectedProcedure
    .input(step.extend({ isApproved: z.boolean() }))
    .mutation(({ ctx, input }) => decideStep(ctx.db, ctx.user, input.id, input.key, input.isApproved)),
  cancel: protectedProcedure.input(id).mutation(({ ctx, input }) => cancelRun(ctx.db, ctx.user, input.id)),
})
