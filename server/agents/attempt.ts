import { Refusal } from '../../sdk/protocol/Refusal.ts'
import type { Agent, RunOutcome } from '../generated/client.ts'
import { SecretError } from '../secrets.ts'
import { type Hold, takeHold } from './hold.ts'
import { openPurse, type Purse } from './purse.ts'
import { enqueue } from './queue.ts'
import { approvalMs, Run } from './run.ts'
import { settleRun } from './settlement.ts'
import { fromFile, InvalidSpecError } from './spec.ts'
import { StepLog } from './step-log.ts'
import { followSteps } from './steps-planner.ts'
import { Stop } from './stop.ts'
import type { Workshop } from './workshop.ts'

const mostAttempts = 8

/** Takes a run as far as it can go now: to a question for its owner, or to its bill. */
export async function attemptRun(workshop: Workshop, runId: string): Promise<void> {
  const hold = await takeHold(workshop.db, workshop.pool, runId)
  if (!hold) return
  try {
    await advance(workshop, hold)
  } catch (error) {
    const isHandedOn = error instanceof Stop
    if (!isHandedOn) workshop.report(error)
    const afterMs = isHandedOn ? 0 : Math.min(60_000, 500 * 2 ** hold.run.attempts)
    // If this fails too, the lease runs out, which comes to the same.
    await hold.release(afterMs, isHandedOn ? { attempts: 0 } : {}).catch(() => {})
  } finally {
    hold.drop()
  }
}

async function advance(workshop: Workshop, hold: Hold): Promise<void> {
  const { db, pool } = workshop
  const { id, agentId, outcome, attempts } = hold.run
  const [agent, log] = await Promise.all([
    db.agent.findUniqueOrThrow({ where: { id: agentId } }),
    StepLog.load(db, pool, hold),
  ])
  const isHopeless = attempts > mostAttempts
  let purse: Purse | undefined
  let ending: [RunOutcome, string] | undefined
  try {
    try {
      purse = await openPurse(workshop, agent, id)
      if (hold.cancelling.signal.aborted) throw new Stop('cancelled')
      if (!outcome && !isHopeless) ending = ['succeeded', await plan(workshop, hold, agent, log, purse)]
    } catch (error) {
      if (error instanceof Stop && error.why === 'paused') return await park(workshop, hold, log, purse)
      ending = endingOf(error)
      if (!ending && (!isHopeless || error instanceof Stop)) throw error
      if (!ending) workshop.report(error)
    }
    if (!outcome) {
      const [outcome, answer] = ending ?? [
        'failed',
        `The run was given up after ${mostAttempts} attempts: its workers died, or could not reach the chain.`,
      ]
      await hold.write({ state: 'settling', outcome, answer: JSON.stringify(answer) })
    }
    await settleRun(workshop, hold, log, purse)
  } finally {
    purse?.stop()
  }
}

async function plan(
  workshop: Workshop,
  hold: Hold,
  agent: Agent,
  log: StepLog,
  purse: Purse,
): Promise<string> {
  const run = new Run(workshop, fromFile(hold.run.spec), hold, log, purse)
  const input: string = JSON.parse(hold.run.input)
  if (run.spec.planner === 'steps') return followSteps(run, input)
  // The AI SDK takes a while to load, and many workers never need it.
  const { followModel } = await import('./model-planner.ts')
  return followModel(run, agent.owner, input)
}

/** Undefined for what another attempt may get past. */
function endingOf(error: unknown): [RunOutcome, string] | undefined {
  if (error instanceof Stop)
    return error.why === 'failed' || error.why === 'cancelled' ? [error.why, error.message] : undefined
  const isFinal =
    error instanceof SecretError || error instanceof InvalidSpecError || error instanceof Refusal
  return isFinal ? ['failed', error.message] : undefined
}

/** A run that waits for its owner holds no worker, and no money. */
async function park(
  { db, report }: Workshop,
  hold: Hold,
  log: StepLog,
  purse: Purse | undefined,
): Promise<void> {
  const { id } = hold.run
  await hold.write({ state: 'waiting' })
  await purse?.client.settle().catch(report)
  const asked = Math.min(
    ...log.calls.filter(({ state }) => state === 'asking').map(({ detail }) => detail.at),
  )
  await db.$transaction(async (tx) => {
    await hold.release(asked + approvalMs - Date.now(), { attempts: 0 }, tx)
    // An answer that came while this worker still held the run woke nobody.
    const answered = { steps: { some: { state: { in: ['approved' as const, 'declined' as const] } } } }
    if (await tx.agentRun.count({ where: { id, OR: [{ cancelled: true }, answered] } })) await enqueue(tx, id)
  })
}
