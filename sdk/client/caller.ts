import { codes, RpcError } from '../protocol/RpcError.ts'
import type { Service } from '../protocol/Service.ts'
import { assertNotAvoided, avoid } from './avoidance.ts'
import { binding, count, waive } from './bookkeeping.ts'
import type { Call, Receipt } from './call.ts'
import { CallError, cancelledError } from './call-error.ts'
import type { Context } from './context.ts'
import { deliver } from './delivery.ts'
import type { CallRecord } from './ledger.ts'
import type { Claim, Pool } from './pool.ts'
import { recordAgreed } from './price.ts'
import { unreachableError } from './rpc.ts'
import { repeat } from './timing.ts'
import { freeFailure, judge, lostError } from './verdict.ts'

/** Takes a call from its first claim to its receipt, moving to another session when one has been closed. */
export async function perform(context: Context, pool: Pool, call: Call): Promise<Receipt> {
  for (;;) {
    const known = await knownCall(context, call)
    if (known?.result) {
      await count(context, known, 0)
      const voucher = context.sign({ sessionId: known.sessionId, cumulativeAmount: known.amount })
      const result =
        known.result === 'apart' ? (await context.ledger.results.get(known.key))?.result : known.result
      if (!result) throw lostError(call.serviceId, known.price)
      return { result, cost: known.price, voucher }
    }
    const service = await context.listing(call.serviceId)
    if (!known) await authorize(context, service, call)
    const claim = known ? await pool.resume(known.sessionId, known.key) : await pool.claim(call)
    if (!claim && known) {
      // The session has moved on, which is as it should be only if another process has just finished the call.
      const now = await knownCall(context, call)
      if (now?.at === known.at && !now.result) throw lostError(call.serviceId, known.price)
      continue
    }
    const receipt = claim
      ? await pay(context, call, claim).finally(() => pool.release(claim))
      : await callFree(context, call)
    if (receipt) return receipt
  }
}

async function knownCall({ ledger }: Context, call: Call): Promise<CallRecord | undefined> {
  const known = call.idempotencyKey === undefined ? undefined : await ledger.calls.get(call.key)
  if (!known || known.fingerprint === call.fingerprint) return known
  throw new CallError(
    'invalid-call',
    'This idempotency key was used for another tool or other arguments. Nothing was charged. Use a new key.',
  )
}

async function authorize({ stamper }: Context, { endpoint }: Service, call: Call): Promise<void> {
  await stamper?.prepare(endpoint, call.tool).catch((error: unknown) => {
    throw error instanceof RpcError ? freeFailure(error.toJSON()) : unreachableError(endpoint, error)
  })
}

async function pay(context: Context, call: Call, claim: Claim): Promise<Receipt | undefined> {
  const { ledger, timing } = context
  const { session, key, amount } = claim
  const mayBeServed = claim.origin === 'resumed'
  if (call.idempotencyKey !== undefined) {
    // Two processes may each have claimed a session for this key. The first to say so here goes on.
    const bound = await ledger.calls.update(key, (known) => known ?? binding(call, claim))
    if (bound?.sessionId !== session.id || bound.amount !== amount) {
      await waive(context, claim, 0)
      return undefined
    }
    await ledger.flush()
  }
  if (call.signal?.aborted && !mayBeServed) {
    await waive(context, claim, 0)
    throw cancelledError()
  }
  const stop = repeat(timing.lease / 3, () =>
    ledger.sessions.amend(session.id, ({ pending }) =>
      pending?.key === key && pending.until
        ? { pending: { ...pending, until: Date.now() + timing.lease } }
        : undefined,
    ),
  )
  try {
    const { endpoint: url } = await context.listing(call.serviceId)
    const voucher = context.sign({ sessionId: session.id, cumulativeAmount: amount })
    const started = Date.now()
    const delivery = await deliver(context, call, { url, key, voucher, mayBeServed })
    const result = await judge(context, call, claim, { ...delivery, url, latency: Date.now() - started })
    return result && (result.isError ? { result, cost: 0n } : { result, cost: session.price, voucher })
  } finally {
    stop()
  }
}

/** Resolves to `undefined` if the service has been given a price meanwhile. */
async function callFree(context: Context, call: Call): Promise<Receipt | undefined> {
  const { ledger, listing } = context
  const service = await listing(call.serviceId)
  if (service.pricePerCall > 0n) return undefined
  await assertNotAvoided(ledger, service.id)
  await recordAgreed(ledger, service)
  const delivery = await deliver(context, call, { url: service.endpoint, key: call.key, mayBeServed: false })
  if ('result' in delivery) return { result: delivery.result, cost: 0n }
  if ('failure' in delivery) {
    const { failure } = delivery
    if (failure.kind === 'excessive') await avoid(ledger, service.id, 'cheating', failure.message)
    throw call.signal?.aborted ? cancelledError() : unreachableError(service.endpoint, failure)
  }
  const isPriced =
    delivery.error.code === codes.paymentRequired &&
    (await listing(service.id, { fresh: true })).pricePerCall > 0n
  if (isPriced) return undefined
  throw freeFailure(delivery.error)
}
