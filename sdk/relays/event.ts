import { schnorr } from '@noble/curves/secp256k1.js'
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import * as z from 'zod'
import { attempt, type Crypto } from '../protocol/Crypto.ts'
import type { DelegationChain } from '../protocol/DelegationChain.ts'
import * as Envelope from '../protocol/Envelope.ts'
import type { Revocation } from '../protocol/Revocation.ts'

export const eventSchema = z.object({
  id: Envelope.hash,
  pubkey: Envelope.hash,
  created_at: z.int().nonnegative(),
  kind: z.int().nonnegative(),
  tags: z.array(z.array(z.string())),
  content: z.string(),
  sig: z.string().regex(/^[0-9a-f]{128}$/),
})

export type NostrEvent = z.output<typeof eventSchema>

export const kinds = { delegation: 30083, revocation: 30085, subdelegation: 30086 } as const
export const prefixes = {
  delegation: 'oc-agent-del:',
  revocation: 'oc-agent-rev:',
  subdelegation: 'oc-agent-sub:',
}

function idOf(
  crypto: Crypto,
  { pubkey, created_at, kind, tags, content }: Omit<NostrEvent, 'id' | 'sig'>,
): string {
  return Envelope.idOf(crypto, JSON.stringify([0, pubkey, created_at, kind, tags, content]))
}

export function isAuthentic(crypto: Crypto, event: NostrEvent): boolean {
  const { id, sig, pubkey } = event
  return (
    idOf(crypto, event) === id && crypto.verifySchnorr(hexToBytes(id), hexToBytes(sig), hexToBytes(pubkey))
  )
}

export function envelopeOf(event: NostrEvent): unknown {
  return attempt(() => JSON.parse(event.content))
}

/** The Nostr key is thrown away, so nobody can replace or delete the event. The envelope carries the proof. */
function toEvent(crypto: Crypto, kind: number, tags: string[][], envelope: unknown): NostrEvent {
  const { secretKey, publicKey } = schnorr.keygen()
  const created_at = Math.floor(Date.now() / 1000)
  const unsigned = {
    pubkey: bytesToHex(publicKey),
    created_at,
    kind,
    tags,
    content: JSON.stringify(envelope),
  }
  const id = idOf(crypto, unsigned)
  return { ...unsigned, id, sig: bytesToHex(crypto.signSchnorr(hexToBytes(id), secretKey)) }
}

/** Without OC Agent's informational `delegation` tag: relays that know NIP-26 refuse an event that has it. */
export function revocationEvent(crypto: Crypto, revocation: Revocation): NostrEvent {
  const { id, delegation_id, signer } = revocation
  const tags = [
    ['d', prefixes.revocation + id],
    ['t', delegation_id],
    ['t', signer.address],
    ['signer_addr', signer.address],
  ]
  return toEvent(crypto, kinds.revocation, tags, revocation)
}

/** One event for each link. */
export function chainEvents(crypto: Crypto, { links, root }: DelegationChain): NostrEvent[] {
  return links.map(({ id, principal, agent, expiresAt, envelope }) => {
    const ancestry =
      envelope.kind === 'agent-subdelegation' ? { parent: envelope.parent_id, root: root.id } : {}
    const type = id === root.id ? 'delegation' : 'subdelegation'
    const tags = [
      ['d', prefixes[type] + id],
      ...[...new Set([...Object.values(ancestry), principal, agent])].map((value) => ['t', value]),
      ...Object.entries({ ...ancestry, principal, agent, expires: String(Math.floor(expiresAt / 1000)) }),
      ...envelope.scopes.map((scope) => ['scope', scope]),
    ]
    return toEvent(crypto, kinds[type], tags, envelope)
  })
}
