import type { Hex } from 'viem'
import { DeclinedError } from '../../sdk/client/funder.ts'
import { isClosed, type SessionRecord } from '../../sdk/client/ledger.ts'
import { reportCalls } from '../catalogue/rank.ts'
import type { Transaction } from '../database.ts'
import type { Hold } from './hold.ts'
import { pay } from './payment.ts'
import type { Purse } from './purse.ts'
import { type CallStep, isOver, type StepLog } from './step-log.ts'
import type { Workshop } from './workshop.ts'

/** One session of a run. Ids and amounts are decimal text. */
export interface BillLine {
  sessionId: string
  serviceId: string
  serviceName: string
  price: string
  deposit: string
  /** What the chain paid out, or until the session is closed, what its results cost. */
  paid: string
  failures: number
  /** Set while the seller has not settled: when the deposit can be taken back, in Unix milliseconds. */
  heldUntil?: number
  txHash?: Hex
  score?: number
}

const retries = { soonest: 2000, slowest: 600_000, giveUp: 7 * 24 * 3_600_000 }

/**
 * Settles and rates a run's sessions, and writes its bill. The run ends for its owner after one try. What a
 * dead node or chain holds up is tried again, ever more slowly, until each deposit is back.
 */
export async function settleRun(workshop: Workshop, hold: Hold, log: StepLog, purse?: Purse): Promise<void> {
  const { db, report } = workshop
  const { id, endedAt } = hold.run
  let sessions: SessionRecord[] | undefined
  let isClean = purse !== undefined
  const note = (error: unknown): void => {
    isClean = false
    report(error)
  }
  await endSteps(log, id, purse).catch(note)
  if (purse) {
    await settleSessions(purse).catch(note)
    sessions = await purse.client.sessions().catch((error: unknown) => void note(error))
  }
  const entries = await db.journalEntry.findMany({ where: { book: id }, select: { key: true } })
  const isDone =
    entries.length === 0 ||
    (isClean &&
      sessions?.every(({ finished }) => finished) &&
      !entries.some(({ key }) => key.startsWith('deposit/')))
  const since = endedAt ? Date.now() - endedAt.getTime() : 0
  const isLast = isDone || since > retries.giveUp
  const bill = sessions?.toReversed().map((session) => toLine(session, log))

  await db.$transaction(async (tx) => {
    await hold.release(
      isLast ? null : Math.min(retries.slowest, retries.soonest + since / 2),
      {
        state: 'ended',
        endedAt: endedAt ?? new Date(),
        bill: bill && JSON.stringify(bill),
        spent: bill && String(bill.reduce((sum, { paid }) => sum + BigInt(paid), 0n)),
      },
      tx,
    )
    if (isLast) {
      await tx.journalEntry.deleteMany({ where: { book: id } })
      await tx.$executeRaw`
        UPDATE "Agent" a SET spent = a.spent + r.spent FROM "AgentRun" r WHERE r.id = ${id} AND a.id = r."agentId"`
    }
    if (!endedAt) await reportSellers(tx, log.calls)
  })
}

/** A call that a dead worker left may have been served. Made again, already cancelled, it only finds that out. */
async function endSteps(log: StepLog, runId: string, purse: Purse | undefined): Promise<void> {
  for (const step of log.all.filter((each) => !isOver(each))) {
    if (purse && step.state === 'running' && step.detail.kind === 'call') {
      await log.save((await pay(purse, { runId, step: step as CallStep, signal: AbortSignal.abort() })).step)
    } else {
      const problem = step.detail.kind === 'call' && { problem: 'The run ended before this call was made.' }
      await log.save({ ...step, state: 'failed', cost: 0n, detail: { ...step.detail, ...problem } })
    }
  }
}

/** The client rates what was paid for. A seller who only failed gets its 0 here, though that weighs nothing. */
async function settleSessions({ client }: Purse): Promise<void> {
  for (const { id, state, spent, failures, score } of await client.settle()) {
    if (state !== 'settled' || spent || failures === 0 || score !== undefined) continue
    await client.rate(id, 0).catch((error: unknown) => {
      if (!(error instanceof DeclinedError)) throw error
    })
  }
}

function toLine(session: SessionRecord, log: StepLog): BillLine {
  const { failures, txHash, score } = session
  const serviceId = String(session.serviceId)
  const offer = log.calls.find(({ detail }) => detail.offer?.serviceId === serviceId)?.detail.offer
  return {
    sessionId: String(session.id),
    serviceId,
    serviceName: offer?.serviceName ?? `Service ${serviceId}`,
    price: String(session.price),
    deposit: String(session.deposit),
    paid: String(session.spent ?? session.total),
    failures,
    heldUntil: isClosed(session) ? undefined : session.expiresAt,
    txHash,
    score,
  }
}

async function reportSellers(tx: Transaction, calls: CallStep[]): Promise<void> {
  const judged = calls.map(({ detail }) => detail).filter(({ wasServed }) => wasServed !== undefined)
  // In one order, so that two runs that end together can't deadlock.
  for (const serviceId of [...new Set(judged.map(({ offer }) => offer?.serviceId ?? '0'))].sort()) {
    const own = judged.filter(({ offer }) => offer?.serviceId === serviceId)
    const failures = own.filter(({ wasServed }) => !wasServed).length
    await reportCalls(tx, BigInt(serviceId), { calls: own.length, failures })
  }
}
