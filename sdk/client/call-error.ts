import type * as RpcError from '../protocol/RpcError.ts'

export type CallErrorCode =
  | 'invalid-call'
  | 'unknown-service'
  | 'unknown-tool'
  | 'price-changed'
  | 'budget-exhausted'
  | 'not-allowed'
  | 'deposit-failed'
  | 'deposit-pending'
  | 'avoided'
  | 'unreachable'
  | 'chain-unreachable'
  | 'payment-refused'
  | 'tool-failed'
  | 'cancelled'
  | 'unanswered'
  | 'bad-answer'
  | 'result-lost'

/** Why a call gave no result. The message says what happened, whether money moved, and what to do next. */
export class CallError extends Error {
  override readonly name = 'CallError'
  /** The most that the call can have cost. It is 0 unless a node holds a voucher for it. */
  readonly atRisk: bigint
  /** The node's own error, when it sent one. */
  readonly rpc: RpcError.Wire | undefined

  constructor(
    readonly code: CallErrorCode,
    message: string,
    details: { atRisk?: bigint; rpc?: RpcError.Wire; cause?: unknown } = {},
  ) {
    super(message, { cause: details.cause })
    this.atRisk = details.atRisk ?? 0n
    this.rpc = details.rpc
  }
}

export function cancelledError(): CallError {
  return new CallError('cancelled', 'The call was cancelled. Nothing was charged.')
}
