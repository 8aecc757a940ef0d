import * as RpcError from '../protocol/RpcError.ts'
import type * as Voucher from '../protocol/Voucher.ts'
import * as Wire from '../protocol/Wire.ts'
import type { Call } from './call.ts'
import type { Context } from './context.ts'
import { ExchangeError, exchange } from './exchange.ts'
import { readResult, reasonOf, rpcRequest } from './rpc.ts'
import { pause } from './timing.ts'

export interface Parcel {
  url: string
  key: string
  voucher?: Voucher.Signed
  /** Whether the node may have served this key already. */
  mayBeServed: boolean
}

/** The last thing heard, and whether an attempt went unanswered, which leaves the voucher's fate open. */
export type Delivery = (
  | { result: Wire.ToolResult }
  | { error: RpcError.Wire }
  | { failure: ExchangeError }
) & { mayBeServed: boolean }

/** Sends a call until the node answers it, always under the same key and voucher. */
export async function deliver(context: Context, call: Call, parcel: Parcel): Promise<Delivery> {
  const { signal } = call
  const cancelling = signal && cancelOnAbort(context, signal, parcel)
  let { mayBeServed } = parcel
  let silences = 0
  try {
    for (let attempt = 0; ; attempt++) {
      let delivery: Delivery
      try {
        return {
          result: await send(context, call, { ...parcel, mayBeServed }, cancelling?.signal),
          mayBeServed,
        }
      } catch (error) {
        if (error instanceof RpcError.RpcError) {
          delivery = { error: error.toJSON(), mayBeServed }
          if (!isPassing(error)) return delivery
        } else if (error instanceof ExchangeError) {
          mayBeServed ||= error.kind !== 'unsent'
          delivery = { failure: error, mayBeServed }
          if (error.kind === 'silent') silences++
          // With no session, a node can't tell a resend from a new call.
          if (error.kind === 'excessive' || silences > 1 || (!parcel.voucher && mayBeServed)) return delivery
        } else throw error
      }
      const wait = context.timing.resends[attempt]
      if (wait === undefined || signal?.aborted) return delivery
      await pause(wait, signal)
      if (signal?.aborted && !mayBeServed) return delivery
    }
  } finally {
    cancelling?.stop()
  }
}

function send(context: Context, call: Call, parcel: Parcel, signal?: AbortSignal): Promise<Wire.ToolResult> {
  const { fetch, timing, stamper, domain, signer } = context
  const { url, key, voucher, mayBeServed } = parcel
  const { tool, args, json, onProgress, onStep } = call
  async function post(meta?: Record<string, unknown>): Promise<Wire.ToolResult> {
    const params = {
      name: tool,
      payment: voucher && Wire.toPayment(voucher),
      _meta: {
        ...meta,
        [Wire.meta.idempotencyKey]: key,
        [Wire.meta.resent]: mayBeServed || undefined,
        progressToken: onProgress && 1,
      },
    }
    onStep?.({ type: 'request', url, body: rpcRequest('tools/call', { ...params, arguments: args }) })
    // The last two braces close the params and the request.
    const body = `${JSON.stringify(rpcRequest('tools/call', params)).slice(0, -2)},"arguments":${json.plain}}}`
    const { silence, attempt: deadline } = timing
    const answer = await exchange(fetch, { url, body, silence, deadline, onProgress, signal })
    onStep?.({ type: 'response', body: answer })
    return readResult(answer, Wire.toolResult)
  }
  if (!stamper) return post()
  const paidWith = voucher && { ...voucher, ...domain, signer: signer.address }
  return stamper.send(
    { server: url, tool, arguments: args, canonicalArguments: json.canonical, voucher: paidWith },
    post,
  )
}

/** Refusals that say nothing about the call: a full queue, or a node whose view of the chain is behind. */
export function isPassing(error: RpcError.Wire): boolean {
  const { chainUnreachable, noSession } = RpcError.paymentReasons
  const reason = error.code === RpcError.codes.paymentRequired && reasonOf(error)
  return error.code === RpcError.codes.busy || reason === chainUnreachable || reason === noSession
}

/**
 * Asks the node to stop, and hangs up only if it doesn't, since its answer says whether the call was charged.
 * The request repeats because it may overtake the call.
 */
function cancelOnAbort(
  { fetch, timing }: Context,
  signal: AbortSignal,
  { url, key }: Parcel,
): { signal: AbortSignal; stop(): void } {
  const hangUp = new AbortController()
  let isOver = false
  async function cancel(): Promise<void> {
    const params = { requestId: 1, _meta: { [Wire.meta.idempotencyKey]: key } }
    const body = { jsonrpc: '2.0', method: 'notifications/cancelled', params }
    for (let round = 0; round < 10 && !isOver; round++) {
      exchange(fetch, { url, body, silence: timing.cancel }).catch(() => {})
      await pause(timing.cancel / 10)
    }
    hangUp.abort(new ExchangeError('silent', 'it did not answer, even when asked to cancel'))
  }
  if (signal.aborted) void cancel()
  else signal.addEventListener('abort', cancel)
  return {
    signal: hangUp.signal,
    stop() {
      isOver = true
      signal.removeEventListener('abort', cancel)
    },
  }
}
