import { describe, expect, it } from 'vitest'
import { crypto, grant, newKey, verdict } from '../../test/delegation.ts'
import * as Action from './Action.ts'
import type * as Anchor from './Anchor.ts'
import * as Delegation from './Delegation.ts'
import * as DelegationChain from './DelegationChain.ts'
import * as Envelope from './Envelope.ts'
import * as Invocation from './Invocation.ts'
import * as Revocation from './Revocation.ts'
import * as Verification from './Verification.ts'

const call = { server: 'https://example.com/mcp', tool: 'search', arguments: { q: 'bitcoin' } }
const day = 86_400_000

it('hashes an invocation as the reference does', () => {
  expect(Invocation.content(crypto, { ...call, server: ` ${call.server}\n` })).toEqual({
    hash: 'sha256:c8d0f578d6bfecf38f81db8b85d3cdcad4a5389be66b44490e1ee7c02210493b',
    length: 81,
    mime: 'application/vnd.oc-agent.mcp-invocation+json',
  })
  expect(verdict(() => Invocation.content(crypto, { ...call, arguments: { q: '\ud800' } }))).toBe(
    'E_MALFORMED',
  )
})

describe('a delegation', () => {
  const { wire, principal, agent } = grant({ scopes: ['mcp:invoke(tool=b)', 'mcp:invoke(tool=a)'] })
  const { delegation } = wire
  const terms = { principal: principal.address, agent: agent.address, scopes: ['mcp:invoke'] }

  it.each([
    ['E_UNSUPPORTED_VERSION', { v: 2 }],
    ['E_MALFORMED', { nonce: 'short' }],
    ['E_MALFORMED', { issued_at: '2026-02-30T00:00:00Z' }],
    ['E_MALFORMED', { agent: { alg: 'bip322', address: `${agent.address}\nscopes: a` } }],
    ['E_MALFORMED', { sig: { ...delegation.sig, pubkey: agent.address } }],
    ['E_BAD_SCOPE_GRAMMAR', { scopes: delegation.scopes.toReversed() }],
    ['E_BAD_SCOPE_GRAMMAR', { scopes: ['mcp:invoke()'] }],
    ['E_BAD_ID', { scopes: ['mcp:invoke'] }],
    ['E_BAD_SIG', { sig: { ...delegation.sig, value: agent.sign(delegation.id) } }],
    ['E_SCOPES_BOTH_PROVIDED', { scopes_encrypted: {} }],
    ['E_SCOPES_NEITHER_PROVIDED', { scopes: undefined }],
    ['E_SCOPES_UNREADABLE', { scopes: undefined, scopes_encrypted: {} }],
    ['accepted', { revocation: null }],
  ])('gets %s for %j', (code, change) => {
    expect(verdict(() => DelegationChain.verify(crypto, { ...delegation, ...change }))).toBe(code)
  })

  it('keeps fields that it does not know', () => {
    expect(DelegationChain.verify(crypto, { ...delegation, later: 1 }).root.envelope.later).toBe(1)
  })

  it('sorts scopes by their bytes, not by UTF-16', () => {
    const scopes = ['mcp:invoke(tool="\uff5e")', 'mcp:invoke(tool="😀")']
    expect(grant({ scopes: scopes.toReversed() }).wire.delegation.scopes).toEqual(scopes)
  })

  it('may last 365 days and no longer', () => {
    const now = Date.now()
    expect(grant({ now, expiresAt: now + 365 * day }).chain.leaf.issuedAt).toBeLessThanOrEqual(now)
    expect(verdict(() => grant({ now, expiresAt: now + 366 * day }))).toBe('E_MALFORMED')
    expect(verdict(() => grant({ now, expiresAt: now - 1 }))).toBe('E_EXPIRED')
  })

  it("is completed by its principal's pasted signature alone", () => {
    const draft = Delegation.draft(crypto, { ...terms, bond: { sats: 5, attestation_id: 'a'.repeat(64) } })
    const signed = Envelope.complete(crypto, draft, `\nsmp${principal.sign(draft.id)}\r\n`)
    expect(DelegationChain.verify(crypto, signed).root.envelope.bond?.sats).toBe(5)
    expect(verdict(() => Envelope.complete(crypto, draft, agent.sign(draft.id)))).toBe('E_BAD_SIG')
  })

  it('takes five sub-delegations and no more, each within its parent', () => {
    const root = grant({ scopes: ['mcp:invoke(tool=a)'], expiresAt: Date.now() + day })
    const fifth = [1, 2, 3, 4, 5].reduce((parent) => parent.subdelegate(), root)
    expect(DelegationChain.verify(crypto, fifth.wire).links).toHaveLength(6)
    expect(verdict(() => fifth.subdelegate())).toBe('E_SUBDELEGATION_DEPTH_EXCEEDED')
    expect(verdict(() => DelegationChain.verify(crypto, [fifth.wire, {}]))).toBe(
      'E_SUBDELEGATION_DEPTH_EXCEEDED',
    )
    expect(verdict(() => root.subdelegate({ scopes: ['mcp:invoke'] }))).toBe(
      'E_SUBDELEGATION_SCOPE_ESCALATED',
    )
    expect(verdict(() => root.subdelegate({ expiresAt: Date.now() + 2 * day }))).toBe(
      'E_SUBDELEGATION_EXPIRES_EXTENDED',
    )
    const [first, second] = fifth.wire.subdelegations
    expect(verdict(() => DelegationChain.verify(crypto, [root.wire, second]))).toBe(
      'E_SUBDELEGATION_PRINCIPAL_MISMATCH',
    )
    expect(verdict(() => DelegationChain.verify(crypto, [root.wire, { ...first, bond: null }]))).toBe(
      'E_MALFORMED',
    )
  })
})

describe('an action', () => {
  const now = Date.now()
  const granted = grant({ now })
  const { chain } = granted
  const action = Invocation.sign({ crypto, chain, signer: granted.agent }, call, now)
  const evidence = { crypto, chain, revocations: [], content: Invocation.content(crypto, call) }
  const resigned = (change: Partial<Action.Fields>, key = granted.agent) =>
    Envelope.sign(Action.draft(crypto, { ...action, signer: key, ...change }), key)

  it.each([
    ['accepted', action, now + 120_000],
    ['E_STALE', action, now + 120_001],
    ['E_STALE', resigned({ signed_at: Envelope.toTime(now + 200_000) }), now],
    ['E_NOT_YET_VALID', action, chain.leaf.issuedAt - 1],
    ['E_EXPIRED', action, chain.leaf.expiresAt],
    ['E_BAD_ID', { ...action, signed_at: Envelope.toTime(now + 1000) }, now],
    ['E_BAD_ACTION_STAMP', Action.from(action, action.id, granted.principal.sign(action.id)), now],
    ['E_BAD_ACTION_STAMP', resigned({ content: { ...action.content, length: 1 } }), now],
    ['E_BAD_ACTION_STAMP', resigned({ content: { ...action.content, mime: 'text/plain' } }), now],
    ['E_DELEGATION_MISMATCH', resigned({ delegation_id: 'a'.repeat(64) }), now],
    ['E_AGENT_MISMATCH', resigned({}, newKey()), now],
    ['E_OUT_OF_WINDOW', resigned({ signed_at: chain.leaf.envelope.expires_at }), now],
    ['E_SCOPE_DENIED', resigned({ scope_exercised: 'ln:send' }), now],
  ])('gets %s live (case %#)', (code, given, at) => {
    expect(verdict(() => Verification.live(given, evidence, at))).toBe(code)
  })

  const block = (height: number): Anchor.Anchor => ({
    status: 'confirmed',
    height,
    blockTime: '2030-01-01T00:00:00Z',
  })
  const claimed: Anchor.Anchor = { status: 'claimed' }

  it.each([
    ['E_REVOKED', 'dated the same moment', 0, undefined, undefined],
    ['accepted', 'dated later', 1, undefined, undefined],
    ['accepted', 'dated later, with an anchor that nobody verified', 1, claimed, undefined],
    ['E_REVOKED', 'dated later but anchored, while the action is not', 1, block(9), claimed],
    ['E_REVOKED', 'dated later but anchored no later', 1, block(9), block(9)],
    ['accepted', 'dated earlier but anchored later', -1, block(10), block(9)],
  ])('gets %s in an audit, from a revocation %s', (code, _case, offset, anchor, own) => {
    const revocations = [{ revocation: granted.revoke(granted.principal, now + offset), anchor }]
    expect(verdict(() => Verification.asOfSignedAt(action, { ...evidence, revocations }, own))).toBe(code)
  })

  it("is anchored only by a verified anchor, whose block's time stands beside the claimed one", () => {
    const claim = { basis: 'signed_at', signedAt: action.signed_at }
    expect(Verification.asOfSignedAt(action, evidence, claimed).asOf).toEqual({ ...claim, anchored: false })
    expect(Verification.asOfSignedAt(action, evidence, block(9)).asOf).toEqual({
      ...claim,
      anchored: true,
      blockHeight: 9,
      blockTime: '2030-01-01T00:00:00Z',
    })
  })

  it('cannot be revoked by a stranger, or by a revocation that was changed', () => {
    expect(verdict(() => granted.revoke(newKey()))).toBe('E_REVOKER_UNAUTHORIZED')
    expect(verdict(() => Revocation.verify(crypto, { ...granted.revoke(), reason: 'other' }))).toBe(
      'E_BAD_SIG',
    )
  })
})
