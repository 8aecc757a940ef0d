import { bytesToHex, randomBytes } from '@noble/hashes/utils.js'
import * as z from 'zod'
import * as BitcoinAddress from './BitcoinAddress.ts'
import type { Crypto } from './Crypto.ts'
import * as Envelope from './Envelope.ts'
import * as Json from './Json.ts'
import { quote, Refusal } from './Refusal.ts'
import * as Scope from './Scope.ts'

export const longestLifetime = 365 * 86_400_000
export const defaultLifetime = 7 * 86_400_000
const mostScopes = 1000
/** Verifiers allow no clock skew, so a new delegation starts a little in the past. */
const backdating = 60_000

const terms = {
  v: z.literal(1),
  id: Envelope.hash,
  principal: Envelope.party,
  agent: Envelope.party,
  scopes: z.array(z.string()).min(1).max(mostScopes),
  issued_at: Envelope.time,
  expires_at: Envelope.time,
  nonce: z.string().regex(/^[0-9a-f]{32}$/, 'expected 32 lowercase hex digits'),
  sig: Envelope.signature,
}

const bond = z.looseObject({ sats: z.int().nonnegative(), attestation_id: Envelope.hash })
const rootSchema = z.looseObject({ ...terms, kind: z.literal('agent-delegation'), bond: bond.nullish() })
const subSchema = z.looseObject({
  ...terms,
  kind: z.literal('agent-subdelegation'),
  parent_id: Envelope.hash,
  bond: z.never('a sub-delegation carries no bond').optional(),
})

export type Root = z.output<typeof rootSchema>
export type Sub = z.output<typeof subSchema>
/** A delegation or a sub-delegation, as JSON. */
export type Delegation = Root | Sub

/** A delegation whose id and signature hold, with its scopes and times read. */
export interface Verified {
  envelope: Delegation
  id: string
  principal: string
  agent: string
  scopes: readonly Scope.Scope[]
  /** Unix milliseconds. */
  issuedAt: number
  expiresAt: number
}

export function message(envelope: Delegation): string {
  const isRoot = envelope.kind === 'agent-delegation'
  return [
    ...(isRoot
      ? ['oc-agent:delegation:v1']
      : ['oc-agent:subdelegation:v1', `parent_id: ${envelope.parent_id}`]),
    `principal: ${envelope.principal.address}`,
    `agent: ${envelope.agent.address}`,
    `scopes: ${envelope.scopes.join(',')}`,
    ...(isRoot
      ? [
          `bond_sats: ${envelope.bond?.sats ?? 0}`,
          `bond_attestation: ${envelope.bond?.attestation_id ?? 'none'}`,
        ]
      : []),
    `issued_at: ${envelope.issued_at}`,
    `expires_at: ${envelope.expires_at}`,
    `nonce: ${envelope.nonce}`,
  ].join('\n')
}

/** Checks one envelope alone. `DelegationChain.verify` also checks it against its parent. */
export function verify(
  crypto: Crypto,
  value: unknown,
  kind: Delegation['kind'],
  mode?: Scope.Mode,
): Verified {
  const isRoot = kind === 'agent-delegation'
  const noun = isRoot ? 'delegation' : 'sub-delegation'
  if (Json.isObject(value) && value.v === 1 && value.kind === kind) refuseExtensions(value)
  const envelope = Envelope.parse<Delegation>(isRoot ? rootSchema : subSchema, value, noun)
  const { id, principal, agent, sig } = envelope
  const [issuedAt, expiresAt] = [Date.parse(envelope.issued_at), Date.parse(envelope.expires_at)]
  assertLifetime(issuedAt, expiresAt)
  if (sig.pubkey !== principal.address) {
    throw new Refusal('E_MALFORMED', `The ${noun}'s sig.pubkey is not its principal's address.`)
  }
  // The reference verifier reads a root's scopes before its id, and a sub-delegation's after.
  if (!isRoot) Envelope.assertId(crypto, id, message(envelope), noun)
  const scopes = readScopes(envelope.scopes, mode)
  if (isRoot) Envelope.assertId(crypto, id, message(envelope), noun)
  Envelope.assertSigned(crypto, principal.address, id, sig.value, 'E_BAD_SIG')
  return { envelope, id, principal: principal.address, agent: agent.address, scopes, issuedAt, expiresAt }
}

function refuseExtensions({ principal, scopes, scopes_encrypted: sealed }: Record<string, unknown>): void {
  if (Json.isObject(principal) && principal.alg === 'federation') {
    throw new Refusal('E_MALFORMED', 'Federation principals are not supported. Delegate from one address.')
  }
  if (scopes && sealed) throw new Refusal('E_SCOPES_BOTH_PROVIDED', 'It has both open and private scopes.')
  if (!scopes && !sealed) throw new Refusal('E_SCOPES_NEITHER_PROVIDED', 'It has no scopes.')
  if (sealed) {
    throw new Refusal('E_SCOPES_UNREADABLE', 'Private scopes are not supported. Delegate with open scopes.')
  }
}

function assertLifetime(issuedAt: number, expiresAt: number): void {
  if (!(expiresAt > issuedAt && expiresAt - issuedAt <= longestLifetime)) {
    throw new Refusal('E_MALFORMED', 'A delegation must end after it starts, and within 365 days.')
  }
}

function readScopes(texts: readonly string[], mode?: Scope.Mode): Scope.Scope[] {
  return texts.map((text, index) => {
    const scope = Scope.parse(text, mode)
    if (Scope.format(scope) !== text || bytewise(texts[index - 1] ?? '', text) > 0) {
      throw new Refusal('E_BAD_SCOPE_GRAMMAR', `${quote(text)} is not in canonical form or order.`)
    }
    return scope
  })
}

/** UTF-8's order, which is that of code points. JavaScript's own is that of UTF-16 units. */
function bytewise(a: string, b: string): number {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1)
}

export interface Terms {
  principal: string
  agent: string
  scopes: readonly string[]
  /** Unix milliseconds. Seven days from now by default, or when the parent ends if that is sooner. */
  expiresAt?: number
  bond?: { sats: number; attestation_id: string }
  /** Makes it a sub-delegation. `DelegationChain.draft` passes this, and checks the terms against it. */
  parent?: Verified
  mode?: Scope.Mode
  now?: number
}

/**
 * @example
 * const scopes = [McpScope.grant({ server, tool: 'search', maxInvocations: 50 })]
 * const delegation = Envelope.sign(Delegation.draft(crypto, { principal: key.address, agent, scopes }), key)
 */
export function draft(crypto: Crypto, given: Terms): Envelope.Draft<Delegation> {
  const { parent, mode, now = Date.now() } = given
  const expiresAt = given.expiresAt ?? Math.min(now + defaultLifetime, parent?.expiresAt ?? Infinity)
  if (!(expiresAt > now)) throw new Refusal('E_EXPIRED', 'The delegation would end before it starts.')
  assertLifetime(now, expiresAt)
  const earliest = Math.max(now - backdating, expiresAt - longestLifetime)
  const address = BitcoinAddress.parse(given.principal)
  const scopes = new Set(given.scopes.map((text) => Scope.format(Scope.parse(text.trim(), mode))))
  const unsigned = {
    v: 1,
    id: '0'.repeat(64),
    ...(parent
      ? { kind: 'agent-subdelegation', parent_id: parent.id, ...(given.bond && { bond: given.bond }) }
      : { kind: 'agent-delegation', bond: given.bond ?? null }),
    principal: { address, alg: 'bip322' },
    agent: { address: BitcoinAddress.parse(given.agent), alg: 'bip322' },
    scopes: [...scopes].sort(bytewise),
    issued_at:
      parent && parent.issuedAt > earliest - 1000 ? parent.envelope.issued_at : Envelope.toTime(earliest),
    expires_at: Envelope.toTime(expiresAt),
    nonce: bytesToHex(randomBytes(16)),
    revocation: { holders: ['principal'], ref: null },
    sig: { alg: 'bip322', pubkey: address, value: 'unsigned' },
  }
  const envelope = Envelope.parse<Delegation>(parent ? subSchema : rootSchema, unsigned, 'delegation')
  const text = message(envelope)
  const id = Envelope.idOf(crypto, text)
  return {
    id,
    address,
    message: text,
    seal: (value) => ({ ...envelope, id, sig: { ...envelope.sig, value } }),
  }
}
