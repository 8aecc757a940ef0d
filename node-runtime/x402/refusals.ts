import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'

/** Beside a node's other codes. Each is also the answer's HTTP status. */
export const x402Codes = { inUse: 409, unavailable: 503 } as const

/** x402's own names, for the refusals that its library doesn't make for us. */
export const reasons = {
  missing: 'payment_required',
  payload: 'invalid_payload',
  requirements: 'invalid_payment_requirements',
  validBefore: 'invalid_exact_evm_payload_authorization_valid_before',
  used: 'invalid_exact_evm_nonce_already_used',
  failed: 'invalid_exact_evm_transaction_failed',
} as const

/** Each transport turns it into a new challenge. */
export function unpaid(reason: string, message: string): RpcError {
  return new RpcError(codes.paymentRequired, message, { reason })
}

export function unavailable(cause: string): RpcError {
  return new RpcError(x402Codes.unavailable, `${cause}; nothing was charged`)
}

export function inUse(): RpcError {
  const message =
    'another request is using this authorization; once it ends, the same request gets its result'
  return new RpcError(x402Codes.inUse, message, { reason: 'authorization_in_use' })
}

export function pending(): RpcError {
  const message = 'the tool ran, but its payment has not landed; send the same request and payment again'
  return new RpcError(x402Codes.unavailable, message, { reason: 'settlement_pending' })
}
