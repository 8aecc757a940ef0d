import * as Json from '../protocol/Json.ts'
import type * as Wire from '../protocol/Wire.ts'
import { forgiveSilence } from './avoidance.ts'
import type { Call } from './call.ts'
import type { Context } from './context.ts'
import { type CallRecord, isClosed, type SessionRecord } from './ledger.ts'
import type { Claim } from './pool.ts'

const longestInRecord = 4096

/** The result is stored before the total moves, so that a crash between the two loses neither. */
export async function accept(
  context: Context,
  call: Call,
  claim: Claim,
  result: Wire.ToolResult,
  latency: number,
): Promise<void> {
  const { ledger } = context
  if (call.idempotencyKey !== undefined) {
    const isLong = Json.roughLength(result) > longestInRecord
    if (isLong) await ledger.results.update(call.key, () => ({ result }))
    await ledger.calls.update(call.key, (known) =>
      known?.result ? known : { ...binding(call, claim), result: isLong ? 'apart' : result },
    )
    await ledger.flush()
  }
  await count(context, { sessionId: claim.session.id, amount: claim.amount }, latency)
  if (claim.origin === 'resumed') await forgiveSilence(ledger, call.serviceId)
}

export function binding({ key, fingerprint }: Call, { session, amount }: Claim): CallRecord {
  return { key, fingerprint, sessionId: session.id, amount, price: session.price, at: Date.now() }
}

/** Raises a session's total to a voucher whose result has arrived. Counting one twice changes nothing. */
export async function count(
  { ledger, id }: Context,
  { sessionId, amount }: { sessionId: bigint; amount: bigint },
  latency: number,
): Promise<void> {
  await ledger.sessions.amend(sessionId, (record) =>
    record.total < amount
      ? {
          total: amount,
          pending: undefined,
          latency: record.latency + latency,
          usedAt: Date.now(),
          usedBy: id,
        }
      : undefined,
  )
}

/** Gives back a claim whose voucher bought nothing. */
export async function waive(
  { ledger, id }: Context,
  { session, key, amount }: Claim,
  failures: number,
  state?: 'closing',
): Promise<void> {
  await ledger.calls.update(key, (call) =>
    call?.sessionId === session.id && call.amount === amount && !call.result ? undefined : call,
  )
  await ledger.sessions.amend(session.id, (record) =>
    record.pending?.key === key && record.total < amount
      ? {
          pending: undefined,
          failures: record.failures + failures,
          state: record.state === 'open' ? (state ?? 'open') : record.state,
          usedAt: Date.now(),
          usedBy: id,
        }
      : undefined,
  )
}

export async function leavePending(
  { ledger }: Context,
  { session, key }: Claim,
  fields: Partial<SessionRecord>,
): Promise<void> {
  await ledger.sessions.amend(session.id, (record) =>
    record.pending?.key === key && !isClosed(record)
      ? {
          ...fields,
          pending: { ...record.pending, until: 0 },
          failures: record.failures + 1,
          usedAt: Date.now(),
        }
      : undefined,
  )
}
