import type { PaymentRequired, SettleResponse } from '@x402/core/types'
import * as Bazaar from '../../sdk/protocol/Bazaar.ts'
import { codes, type Wire as Failure, RpcError } from '../../sdk/protocol/RpcError.ts'
import type { Call } from '../call.ts'
import type { Gate } from '../gate/gate.ts'
import type { X402Payments } from './assembly.ts'

export interface ExchangeParts {
  gate: Gate
  /** Absent on a node with no chain, whose services are all free. */
  x402: X402Payments | undefined
}

/** How an x402 call ended, for either transport to put in its own words. */
export type Ending =
  /** `result` is JSON text. It has no receipt when it was free. */
  | { result: string; receipt: SettleResponse | undefined }
  | { challenge: PaymentRequired; reason: string }
  | { failure: Failure }

const [resultMember, errorMember] = ['"result":', '"error":']

/** Takes a call through the gate, to be paid for with x402. */
export async function exchange(
  { gate, x402 }: ExchangeParts,
  call: Call,
  type: Bazaar.Type,
): Promise<Ending> {
  let receipt: SettleResponse | undefined
  const keep = (given: SettleResponse): void => {
    receipt = given
  }
  let failure: Failure
  try {
    const member = await gate.call(call, x402 && { call: () => x402.calls.call(call, keep) })
    if (member.startsWith(resultMember)) return { result: member.slice(resultMember.length), receipt }
    failure = JSON.parse(member.slice(errorMember.length))
  } catch (error) {
    if (!(error instanceof RpcError)) throw error
    failure = error.toJSON()
  }
  if (!x402 || failure.code !== codes.paymentRequired) return { failure }

  const { listing } = call.service
  const { reason } = failure.data as { reason: string }
  const challenge = {
    x402Version: 2,
    error: `${reason}: ${failure.message}`,
    accepts: await x402.offers(listing),
    ...Bazaar.describe(listing.endpoint, call.tool.tool.definition, type),
  }
  return { challenge, reason }
}
