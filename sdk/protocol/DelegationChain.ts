import * as z from 'zod'
import type { Crypto } from './Crypto.ts'
import * as Delegation from './Delegation.ts'
import * as Envelope from './Envelope.ts'
import * as Json from './Json.ts'
import { quote, Refusal } from './Refusal.ts'
import * as Scope from './Scope.ts'

export const mostSubdelegations = 5

/** The body of `POST /delegations`. */
export interface Wire {
  delegation: Delegation.Delegation
  subdelegations: Delegation.Delegation[]
}

/** A delegation and the sub-delegations under it, all verified. Time and revocation are checked per use. */
export interface DelegationChain {
  /** From the root outward. */
  links: readonly Delegation.Verified[]
  root: Delegation.Verified
  /** The link whose agent signs actions. */
  leaf: Delegation.Verified
}

const wire = z.object({ delegation: z.unknown(), subdelegations: z.array(z.unknown()).nullish() })

/** Takes a delegation, `{delegation, subdelegations}`, or an array of those from the root outward. */
export function verify(crypto: Crypto, value: unknown, mode?: Scope.Mode): DelegationChain {
  const [first, ...rest] = linksOf(value)
  assertDepth(rest.length)
  if (Json.isObject(first) && first.kind === 'agent-subdelegation') {
    throw new Refusal('E_MALFORMED', 'A sub-delegation needs the delegation that it comes from, before it.')
  }
  const root = Delegation.verify(crypto, first, 'agent-delegation', mode)
  return rest.reduce<DelegationChain>((chain, link) => extend(crypto, chain, link, mode), {
    links: [root],
    root,
    leaf: root,
  })
}

function linksOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(unwrap)
  return unwrap(value)
}

function unwrap(value: unknown): unknown[] {
  if (!Json.isObject(value) || 'kind' in value || !('delegation' in value)) return [value]
  const { delegation, subdelegations } = Envelope.parseShape(wire, value, 'delegation chain')
  return [delegation, ...(subdelegations ?? [])]
}

export function extend(
  crypto: Crypto,
  chain: DelegationChain,
  value: unknown,
  mode?: Scope.Mode,
): DelegationChain {
  assertDepth(chain.links.length)
  const leaf = Delegation.verify(crypto, value, 'agent-subdelegation', mode)
  if (leaf.envelope.parent_id !== chain.leaf.id) {
    throw new Refusal('E_SUBDELEGATION_PRINCIPAL_MISMATCH', `${leaf.id} is not under ${chain.leaf.id}.`)
  }
  assertWithin(chain.leaf, leaf)
  return { links: [...chain.links, leaf], root: chain.root, leaf }
}

function assertDepth(subdelegations: number): void {
  if (subdelegations > mostSubdelegations) {
    throw new Refusal(
      'E_SUBDELEGATION_DEPTH_EXCEEDED',
      `A chain holds at most ${mostSubdelegations} sub-delegations.`,
    )
  }
}

type Extent = Pick<Delegation.Verified, 'principal' | 'issuedAt' | 'expiresAt' | 'scopes'>

function assertWithin(parent: Delegation.Verified, child: Extent): void {
  if (child.principal !== parent.agent) {
    throw new Refusal(
      'E_SUBDELEGATION_PRINCIPAL_MISMATCH',
      `Only ${parent.agent} may sub-delegate ${parent.id}.`,
    )
  }
  if (child.issuedAt < parent.issuedAt || child.expiresAt > parent.expiresAt) {
    const { issued_at: from, expires_at: to } = parent.envelope
    throw new Refusal(
      'E_SUBDELEGATION_EXPIRES_EXTENDED',
      `A sub-delegation must lie between ${from} and ${to}.`,
    )
  }
  const wider = child.scopes.find((scope) => !parent.scopes.some((granted) => Scope.admits(granted, scope)))
  if (wider) {
    throw new Refusal(
      'E_SUBDELEGATION_SCOPE_ESCALATED',
      `${quote(Scope.format(wider))} is under none of the parent's scopes. It must repeat or narrow every limit of one.`,
    )
  }
}

/** A sub-delegation for the leaf's agent to sign. One that verifiers would refuse is refused now. */
export function draft(
  crypto: Crypto,
  chain: DelegationChain,
  terms: Omit<Delegation.Terms, 'principal' | 'parent' | 'bond'>,
): Envelope.Draft<Delegation.Delegation> {
  assertDepth(chain.links.length)
  const drafted = Delegation.draft(crypto, { ...terms, principal: chain.leaf.agent, parent: chain.leaf })
  const { scopes, issued_at, expires_at } = drafted.seal('')
  assertWithin(chain.leaf, {
    principal: drafted.address,
    issuedAt: Date.parse(issued_at),
    expiresAt: Date.parse(expires_at),
    scopes: scopes.map((text) => Scope.parse(text, terms.mode)),
  })
  return drafted
}

export function toWire({ root, links }: DelegationChain): Wire {
  return { delegation: root.envelope, subdelegations: links.slice(1).map((link) => link.envelope) }
}

/** A link's window lies inside its parent's, so the leaf's is the whole chain's. */
export function assertCurrent(chain: DelegationChain, now: number): void {
  const { issuedAt, envelope } = chain.leaf
  if (now < issuedAt) throw new Refusal('E_NOT_YET_VALID', `The delegation starts at ${envelope.issued_at}.`)
  assertNotEnded(chain, now)
}

/** One that has yet to start may be registered or installed ahead of time. */
export function assertNotEnded({ leaf }: DelegationChain, now: number): void {
  if (now >= leaf.expiresAt)
    throw new Refusal('E_EXPIRED', `The delegation ended at ${leaf.envelope.expires_at}.`)
}
