import { hash } from 'node:crypto'
import stringify from 'safe-stable-stringify'
import { codes, outcomeUnknown, RpcError } from '../../sdk/protocol/RpcError.ts'
import type { Call } from '../call.ts'
import { errorMember } from '../tools/run.ts'

/** The answer to a retry of a call that left only its in-flight mark. */
export const cutShort = errorMember(
  new RpcError(
    codes.internal,
    'the node stopped while this call ran, so its outcome is unknown; it was not charged',
    { reason: outcomeUnknown },
  ),
)

/**
 * What makes a later call a retry of this one. The arguments' key order does not count, as a journal may give
 * them back in another.
 *
 * @param payment The payment, with a secret of its payer's that never reaches the chain.
 */
export function fingerprint({ service, tool, args }: Call, payment: string[]): string {
  return hash('sha256', JSON.stringify([payment, service.id, tool.name]) + stringify(args), 'base64')
}
