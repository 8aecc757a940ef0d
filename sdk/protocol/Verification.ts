import * as Action from './Action.ts'
import type * as Anchor from './Anchor.ts'
import type { Crypto } from './Crypto.ts'
import * as DelegationChain from './DelegationChain.ts'
import { quote, Refusal } from './Refusal.ts'
import * as Revocation from './Revocation.ts'
import * as Scope from './Scope.ts'

/** How far an action's time may be from the verifier's clock. */
export const defaultMaxSkew = 120_000

/** A verified revocation, with what its anchor proved, if that was looked at. */
export interface KnownRevocation {
  revocation: Revocation.Revocation
  anchor?: Anchor.Anchor
}

export interface Evidence {
  crypto: Crypto
  chain: DelegationChain.DelegationChain
  /** Every revocation that a complete search found. Those of other delegations are ignored. */
  revocations: readonly KnownRevocation[]
  /** What the action should be about. */
  content?: Action.Content
  mode?: Scope.Mode
}

export type AsOf =
  | { basis: 'now'; now: string }
  /** `signedAt` is the agent's claim. An anchor proves only that the action existed by `blockTime`. */
  | { basis: 'signed_at'; signedAt: string; anchored: boolean; blockHeight?: number; blockTime?: string }

/** Whether the delegation may be used now. Any revocation refuses it, whatever its date. */
export function delegation(
  { chain, revocations }: Pick<Evidence, 'chain' | 'revocations'>,
  now: number,
): void {
  DelegationChain.assertCurrent(chain, now)
  assertUnrevoked(chain, revocations, () => true)
}

/** Whether the action may be acted on now. Returns the scope that it exercises. It does not see replays. */
export function live(
  action: Action.Action,
  evidence: Evidence,
  now: number,
  maxSkew = defaultMaxSkew,
): Scope.Scope {
  const signedAt = assertUnder(action, evidence)
  DelegationChain.assertCurrent(evidence.chain, now)
  const exercised = assertInScope(action, evidence)
  assertUnrevoked(
    evidence.chain,
    evidence.revocations,
    (known) =>
      precedes(known, signedAt) ||
      Date.parse(known.revocation.signed_at) <= now ||
      known.anchor?.status === 'confirmed',
  )
  assertFresh(signedAt, now, maxSkew)
  assertContent(action, evidence.content)
  return exercised
}

/** Whether the action was in order at the time that it claims. This must never authorize a call. */
export function asOfSignedAt(
  action: Action.Action,
  evidence: Evidence,
  anchor?: Anchor.Anchor,
): { exercised: Scope.Scope; asOf: AsOf } {
  const signedAt = assertUnder(action, evidence)
  const exercised = assertInScope(action, evidence)
  assertUnrevoked(evidence.chain, evidence.revocations, (known) => precedes(known, signedAt, anchor))
  assertContent(action, evidence.content)
  const block = anchor?.status === 'confirmed' && { blockHeight: anchor.height, blockTime: anchor.blockTime }
  return {
    exercised,
    asOf: { basis: 'signed_at', signedAt: action.signed_at, anchored: Boolean(block), ...block },
  }
}

function assertUnder(action: Action.Action, { crypto, chain: { leaf } }: Evidence): number {
  Action.assertAuthentic(crypto, action)
  if (action.delegation_id !== leaf.id) {
    throw new Refusal('E_DELEGATION_MISMATCH', `The action is under ${action.delegation_id}, not ${leaf.id}.`)
  }
  if (action.signer.address !== leaf.agent) {
    throw new Refusal('E_AGENT_MISMATCH', `${action.signer.address} signed, but the agent is ${leaf.agent}.`)
  }
  const signedAt = Date.parse(action.signed_at)
  if (signedAt < leaf.issuedAt || signedAt >= leaf.expiresAt) {
    const { issued_at: from, expires_at: to } = leaf.envelope
    throw new Refusal('E_OUT_OF_WINDOW', `The action is dated ${action.signed_at}, outside ${from} to ${to}.`)
  }
  return signedAt
}

function assertInScope({ scope_exercised, content }: Action.Action, { chain, mode }: Evidence): Scope.Scope {
  const exercised = Scope.parse(scope_exercised, mode)
  const claims = exercised.name === 'stamp:sign' ? [exercised, withContent(exercised, content)] : [exercised]
  if (!chain.leaf.scopes.some((granted) => claims.every((claim) => Scope.admits(granted, claim)))) {
    throw new Refusal('E_SCOPE_DENIED', `The delegation does not grant ${quote(scope_exercised)}.`)
  }
  return exercised
}

/** A stamp's scope is only a claim about its content, so the content itself must meet the grant too. */
function withContent(
  { name, constraints }: Scope.Scope,
  { mime, length, hash }: Action.Content,
): Scope.Scope {
  const real = [
    Scope.equals('mime', mime.replace(/;.*/, '').trim().toLowerCase()),
    Scope.equals('max_bytes', String(length)),
    Scope.equals('content_hash_prefix', hash.slice('sha256:'.length)),
  ]
  const others = constraints.filter(({ key }) => !real.some((each) => each.key === key))
  return { name, constraints: [...real, ...others] }
}

function assertUnrevoked(
  chain: DelegationChain.DelegationChain,
  revocations: readonly KnownRevocation[],
  applies: (known: KnownRevocation) => boolean,
): void {
  const found = revocations.find((known) => Revocation.concerns(chain, known.revocation) && applies(known))
  if (found) throw Revocation.toRefusal(found.revocation)
}

/**
 * An agent can backdate an action, so one without an anchor loses to a revocation with one. An anchor that
 * was not verified counts for nothing: `ots` is unsigned, and anyone could add one to void honest history.
 */
function precedes(
  { revocation, anchor }: KnownRevocation,
  signedAt: number,
  actionAnchor?: Anchor.Anchor,
): boolean {
  if (anchor?.status !== 'confirmed') return Date.parse(revocation.signed_at) <= signedAt
  return actionAnchor?.status !== 'confirmed' || anchor.height <= actionAnchor.height
}

export function assertFresh(signedAt: number, now: number, maxSkew: number): void {
  if (Math.abs(now - signedAt) <= maxSkew) return
  const seconds = Math.round(Math.abs(now - signedAt) / 1000)
  const when = signedAt < now ? `${seconds} s ago` : `${seconds} s from now`
  throw new Refusal(
    'E_STALE',
    `The action is dated ${when}; the limit is ${maxSkew / 1000} s. Check the clock.`,
  )
}

function assertContent({ content: signed }: Action.Action, actual: Action.Content | undefined): void {
  if (
    actual &&
    (signed.hash !== actual.hash || signed.length !== actual.length || signed.mime !== actual.mime)
  ) {
    throw new Refusal('E_BAD_ACTION_STAMP', 'The action was signed for another server, tool or arguments.')
  }
}
