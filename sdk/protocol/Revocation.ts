import * as z from 'zod'
import type { Crypto } from './Crypto.ts'
import type * as Delegation from './Delegation.ts'
import type { DelegationChain } from './DelegationChain.ts'
import * as Envelope from './Envelope.ts'
import * as Json from './Json.ts'
import * as Nesting from './Nesting.ts'
import { Refusal } from './Refusal.ts'

/** Only what is signed is read. Were an unsigned field checked, anyone could edit a copy to void it. */
const signedFields = z.object({
  delegation_id: Envelope.hash,
  signer: z.object({ address: Envelope.address }),
  reason: z.string().nullish(),
  signed_at: Envelope.time,
  sig: z.object({ value: Envelope.signatureValue }),
  ots: z.unknown().optional(),
})

export interface Revocation {
  v: 1
  kind: 'agent-revocation'
  id: string
  delegation_id: string
  signer: { address: string; alg: 'bip322' }
  reason: string
  signed_at: string
  ots: unknown
  sig: { alg: 'bip322'; pubkey: string; value: string }
}

interface Fields {
  address: string
  delegation_id: string
  reason: string
  signed_at: string
}

function draftOf(crypto: Crypto, fields: Fields): Envelope.Draft<Revocation> {
  const { address, delegation_id, reason, signed_at } = fields
  const message = `oc-agent:revocation:v1
address: ${address}
delegation_id: ${delegation_id}
reason: ${reason}
signed_at: ${signed_at}`
  const id = Envelope.idOf(crypto, message)
  const seal = (value: string): Revocation => ({
    v: 1,
    kind: 'agent-revocation',
    id,
    delegation_id,
    signer: { address, alg: 'bip322' },
    reason,
    signed_at,
    ots: null,
    sig: { alg: 'bip322', pubkey: address, value },
  })
  return { id, address, message, seal }
}

/** A revocation for the link's principal, or for its agent, to sign. */
export function draft(
  crypto: Crypto,
  link: Delegation.Verified,
  {
    signer = link.principal,
    reason = '',
    now = Date.now(),
  }: { signer?: string; reason?: string; now?: number } = {},
): Envelope.Draft<Revocation> {
  assertMayRevoke(link, signer)
  if (!/^[ -~]{0,128}$/.test(reason)) {
    throw new Refusal('E_MALFORMED', 'A reason is at most 128 plain ASCII characters, on one line.')
  }
  // With whole seconds it would also condemn, in an audit, the calls made earlier in its second.
  const signed_at = new Date(now).toISOString()
  return draftOf(crypto, { address: signer, delegation_id: link.id, reason, signed_at })
}

/** Checks the signature, and returns the envelope as its signer should have written it. */
export function verify(crypto: Crypto, value: unknown): Revocation {
  if (
    Json.isObject(value) &&
    Json.isObject(value.signer) &&
    value.signer.alg === 'federation' &&
    !value.signer.address
  ) {
    throw new Refusal('E_MALFORMED', 'Federation signers are not supported.')
  }
  const { signer, reason, sig, ots = null, ...rest } = Envelope.parseShape(signedFields, value, 'revocation')
  const { id, seal } = draftOf(crypto, { ...rest, address: signer.address, reason: reason ?? '' })
  Envelope.assertSigned(crypto, signer.address, id, sig.value, 'E_BAD_SIG')
  return { ...seal(sig.value), ots: Nesting.exceeds(ots, Envelope.deepest) ? null : ots }
}

type Parties = Pick<Delegation.Verified, 'id' | 'principal' | 'agent'>

/** A link's principal and its agent may always revoke it; the unsigned `revocation.holders` has no say. */
export function revokersOf(link: Parties): string[] {
  return [link.principal, link.agent]
}

export function assertMayRevoke(link: Parties, signer: string): void {
  if (!revokersOf(link).includes(signer)) {
    throw new Refusal(
      'E_REVOKER_UNAUTHORIZED',
      `${signer} is neither the principal nor the agent of ${link.id}.`,
    )
  }
}

/** Whether a verified revocation is of one of the chain's links, by someone who may revoke that link. */
export function concerns({ links }: DelegationChain, { delegation_id, signer }: Revocation): boolean {
  return links.some((link) => link.id === delegation_id && revokersOf(link).includes(signer.address))
}

export function toRefusal(
  revocation: Pick<Revocation, 'delegation_id' | 'signed_at'> & { signer: { address: string } },
): Refusal {
  const { delegation_id, signer, signed_at } = revocation
  return new Refusal('E_REVOKED', `${signer.address} revoked delegation ${delegation_id} at ${signed_at}.`)
}
