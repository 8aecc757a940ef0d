import * as Amount from '../protocol/Amount.ts'
import * as RpcError from '../protocol/RpcError.ts'
import type * as Wire from '../protocol/Wire.ts'
import { avoid, unanswered } from './avoidance.ts'
import { accept, leavePending, waive } from './bookkeeping.ts'
import type { Call } from './call.ts'
import { CallError, cancelledError } from './call-error.ts'
import { observe, settle } from './closer.ts'
import type { Context } from './context.ts'
import { type Delivery, deliver, isPassing } from './delivery.ts'
import { isClosed } from './ledger.ts'
import { gist } from './plain-text.ts'
import type { Claim } from './pool.ts'
import { reasonOf, unreachableError } from './rpc.ts'

/**
 * Journals what became of a voucher. Resolves to the result, or to `undefined` if the call is to be made
 * again on another session, and throws if there will be none.
 */
export async function judge(
  context: Context,
  call: Call,
  claim: Claim,
  delivery: Delivery & { url: string; latency: number },
): Promise<Wire.ToolResult | undefined> {
  // A copy that went unanswered may yet arrive. The node refuses it only while it is the session's last call.
  const retire = delivery.mayBeServed ? 'closing' : undefined
  if ('result' in delivery) {
    if (delivery.result.isError) await waive(context, claim, 1, retire)
    else await accept(context, call, claim, delivery.result, delivery.latency)
    return delivery.result
  }
  if ('failure' in delivery) {
    const { failure, mayBeServed } = delivery
    if (failure.kind === 'excessive') throw await reject(context, claim, failure.message)
    if (mayBeServed) throw await abandon(context, claim, gist(failure))
    await waive(context, claim, 1)
    throw call.signal?.aborted ? cancelledError() : unreachableError(delivery.url, failure)
  }
  const { error, mayBeServed } = delivery
  if (error.code === RpcError.codes.paymentRequired) return refused(context, call, claim, error, mayBeServed)
  if (mayBeServed && isPassing(error)) throw await abandon(context, claim, error.message)
  // The delegation ended between two attempts, so what became of the first can't be asked.
  if (mayBeServed && error.code === RpcError.codes.authorityRefused) {
    const message = `The call was refused when sent again (${error.message}), and may have cost ${Amount.format(claim.session.price)}.`
    await context.ledger.sessions.amend(claim.session.id, ({ state }) =>
      state === 'open' ? { state: 'closing' } : undefined,
    )
    throw new CallError('not-allowed', message, { rpc: error, atRisk: claim.session.price })
  }
  await waive(
    context,
    claim,
    error.code === RpcError.codes.internal && reasonOf(error) !== RpcError.cancelled ? 1 : 0,
    retire,
  )
  throw freeFailure(error)
}

export function freeFailure(rpc: RpcError.Wire): CallError {
  if (reasonOf(rpc) === RpcError.cancelled) return cancelledError()
  if (rpc.code === RpcError.codes.authorityRefused) {
    return new CallError(
      'not-allowed',
      `The call is not authorized, and nothing was charged. ${rpc.message}`,
      { rpc },
    )
  }
  return new CallError(
    'tool-failed',
    `The call failed, and nothing was charged. The seller says: ${rpc.message}`,
    { rpc },
  )
}

/** Leaves the call pending, so that the session serves nothing but its retry. */
async function abandon(context: Context, claim: Claim, why: string): Promise<CallError> {
  const { serviceId, price } = claim.session
  await leavePending(context, claim, {})
  await avoid(context.ledger, serviceId, 'silence', unanswered)
  return new CallError(
    'unanswered',
    `Service ${serviceId} gave no answer (${why}). It holds a voucher, so this may cost ` +
      `${Amount.format(price)}. Making the same call again soon fetches the result without paying twice.`,
    { atRisk: price },
  )
}

async function reject(context: Context, claim: Claim, why: string): Promise<CallError> {
  const { serviceId, price } = claim.session
  await leavePending(context, claim, { state: 'closing' })
  await avoid(context.ledger, serviceId, 'cheating', why)
  return new CallError(
    'bad-answer',
    `Service ${serviceId} was cut off because ${why}. It holds a voucher, so this may cost ` +
      `${Amount.format(price)}. Use another service.`,
    { atRisk: price },
  )
}

/** A 402 is the node's claim. What happens next depends on the chain and the journal alone. */
async function refused(
  context: Context,
  call: Call,
  claim: Claim,
  rpc: RpcError.Wire,
  mayBeServed: boolean,
): Promise<Wire.ToolResult | undefined> {
  const { ledger } = context
  const { id, serviceId, price } = claim.session
  const record = (await ledger.sessions.get(id)) ?? claim.session
  // Another holder of this key received the result meanwhile.
  if (record.total >= claim.amount) return undefined
  const { notOpen, insufficient } = RpcError.paymentReasons
  const reason = reasonOf(rpc)

  if (mayBeServed) {
    if (isPassing(rpc) && (await observe(context, record))) throw await abandon(context, claim, rpc.message)
    await ledger.sessions.amend(id, ({ state }) => (state === 'open' ? { state: 'closing' } : undefined))
    const closed = await settle(context, id)
    if (closed && !isClosed(closed)) throw await abandon(context, claim, rpc.message)
    if (closed?.spent !== undefined && closed.spent >= claim.amount) return fetchAgain(context, call, claim)
    await waive(context, claim, 0)
    return undefined
  }

  const isGone = isPassing(rpc) && !(await observe(context, record))
  if (isPassing(rpc) && !isGone) {
    await waive(context, claim, 1)
    throw new CallError(
      'unreachable',
      `Service ${serviceId} can't see its session on the chain yet. Nothing was charged. Try again later.`,
      { rpc },
    )
  }
  // Ordinary calls are not synced, so an earlier process's last ones may be missing. A new session will tell.
  if (reason === insufficient && claim.session.usedAt < context.startedAt) {
    await ledger.sessions.amend(id, () => ({ doubted: true }))
    await waive(context, claim, 0, 'closing')
    return undefined
  }
  const wasClosed = isGone || reason === notOpen
  await waive(context, claim, wasClosed ? 0 : 1, 'closing')
  const seen = await observe(context, (await ledger.sessions.get(id)) ?? record)
  const tookMore = seen?.spent !== undefined && seen.spent > seen.total
  if (wasClosed && !tookMore && claim.origin !== 'opened') return undefined
  const why = reason === insufficient ? 'it demanded more than it was owed' : 'it refused a good voucher'
  await avoid(ledger, serviceId, wasClosed && !tookMore ? 'silence' : 'cheating', why)
  throw new CallError(
    'payment-refused',
    `Service ${serviceId} did not run ${call.tool}: ${why}. Its session is being closed, at a cost of ` +
      `${Amount.format(price)} at most. Use another service.`,
    { rpc, atRisk: price },
  )
}

/** The resend overtook the first copy, which was then served. The node keeps that result after it has settled. */
async function fetchAgain(context: Context, call: Call, claim: Claim): Promise<Wire.ToolResult> {
  const { session, key, amount } = claim
  const { endpoint: url } = await context.listing(session.serviceId)
  const voucher = context.sign({ sessionId: session.id, cumulativeAmount: amount })
  const delivery = await deliver(context, call, { url, key, voucher, mayBeServed: true })
  if (!('result' in delivery) || delivery.result.isError) throw lostError(session.serviceId, session.price)
  await accept(context, call, claim, delivery.result, 0)
  return delivery.result
}

export function lostError(serviceId: bigint, price: bigint): CallError {
  return new CallError(
    'result-lost',
    `Service ${serviceId} charged ${Amount.format(price)} for this call and closed the session before its ` +
      'result arrived. A new call will be paid for anew.',
    { atRisk: price },
  )
}
