import { TRPCError } from '@trpc/server'
import type { Address } from 'viem'
import type { Resources } from '../context.ts'
import type { Database, Transaction } from '../database.ts'
import type { Agent, RunTrigger } from '../generated/client.ts'
import { enqueue, leaseMs } from './queue.ts'

const mostUnfinished = 100
const runsKept = 500

/** Every such run is due, which is the column that has an index. */
export const unfinished = { dueAt: { not: null }, state: { not: 'ended' } } as const

interface Start {
  trigger: RunTrigger
  input: string
  /** Starts with one key are one run. */
  idempotencyKey?: string
}

export function noSuchRun(): TRPCError {
  return new TRPCError({ code: 'NOT_FOUND', message: 'You have no such run.' })
}

/** Until the transaction ends, no other starts a run of this owner's. */
export async function lockRuns(tx: Transaction, owner: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${`runs of ${owner}`}))`
}

/** Gives the run's id. The run and its job are stored together or not at all. */
export function startRun({ db }: Resources, agent: Agent, start: Start): Promise<string> {
  const { id: agentId, owner, spec, modelId } = agent
  const { trigger, idempotencyKey } = start
  const input = JSON.stringify(start.input)
  return db.$transaction(
    async (tx) => {
      await lockRuns(tx, owner)
      const earlier = idempotencyKey && (await tx.agentRun.findFirst({ where: { agentId, idempotencyKey } }))
      if (earlier && earlier.input === input) return earlier.id
      if (earlier)
        throw new TRPCError({
          code: 'CONFLICT',
          message: 'That idempotency key was used with another input.',
        })
      if ((await tx.agentRun.count({ where: { agent: { owner }, ...unfinished } })) >= mostUnfinished) {
        const message = `You have ${mostUnfinished} runs that have not ended. Wait for some, or cancel them.`
        throw new TRPCError({ code: 'TOO_MANY_REQUESTS', message })
      }
      const id = crypto.randomUUID()
      const dueAt = new Date(Date.now() + leaseMs)
      await tx.agentRun.createMany({
        data: { id, agentId, trigger, idempotencyKey, spec, modelId, input, dueAt },
      })
      await enqueue(tx, id)
      await tx.$executeRaw`
        DELETE FROM "AgentRun" WHERE "dueAt" IS NULL AND id IN (
          SELECT id FROM "AgentRun" WHERE "agentId" = ${agentId} ORDER BY "createdAt" DESC OFFSET ${runsKept})`
      return id
    },
    { maxWait: 30_000, timeout: 30_000 },
  )
}

/** Cancelling a run that has its outcome does nothing. */
export function cancelRun(db: Database, owner: Address, id: string): Promise<void> {
  return db.$transaction(async (tx) => {
    if (!(await tx.agentRun.count({ where: { id, agent: { owner } } }))) throw noSuchRun()
    const data = { cancelled: true, revision: { increment: 1 } }
    if ((await tx.agentRun.updateMany({ where: { id, outcome: null }, data })).count) await enqueue(tx, id)
  })
}

export function decideStep(
  db: Database,
  owner: Address,
  id: string,
  key: string,
  isApproved: boolean,
): Promise<void> {
  return db.$transaction(async (tx) => {
    if (!(await tx.agentRun.count({ where: { id, agent: { owner } } }))) throw noSuchRun()
    const { revision } = await tx.agentRun.update({ where: { id }, data: { revision: { increment: 1 } } })
    const { count } = await tx.agentStep.updateMany({
      where: { runId: id, key, state: 'asking' },
      data: { state: isApproved ? 'approved' : 'declined', revision },
    })
    if (!count)
      throw new TRPCError({ code: 'CONFLICT', message: 'That call is no longer waiting for an answer.' })
    await enqueue(tx, id)
  })
}
