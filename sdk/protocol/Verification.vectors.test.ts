import { expect, it, vi } from 'vitest'
import { crypto, verdict } from '../../test/delegation.ts'
import { describeVectors } from '../../test/vectors.ts'
import * as Action from './Action.ts'
import * as Delegation from './Delegation.ts'
import * as DelegationChain from './DelegationChain.ts'
import * as Envelope from './Envelope.ts'
import * as Revocation from './Revocation.ts'
import * as Scope from './Scope.ts'
import * as Verification from './Verification.ts'

// Most vectors carry this in place of a signature. The real ones go through the real check.
const placeholder = 'AAAA'
vi.mock('./Bip322.ts', async (original) => {
  const real = await original<typeof import('./Bip322.ts')>()
  return {
    ...real,
    verify: (...given: Parameters<typeof real.verify>) => given[3] === 'AAAA' || real.verify(...given),
  }
})

describeVectors('the OC Agent vectors', 'oc-agent', (vectors) => {
  type Vector = ReturnType<typeof vectors.json>
  const all = vectors.names().filter((name) => name.endsWith('.json'))
  const isFederation = (name: string) => name.includes('federation') && !name.includes('singleaddress')
  const party = (address: string) => ({ address, alg: 'bip322' })

  function delegationOf({ kind, inputs, expected }: Vector) {
    if (expected.envelope) return expected.envelope
    const envelope = {
      ...inputs,
      v: 1,
      kind: `agent-${kind}`,
      principal: party(inputs.principal),
      agent: party(inputs.agent),
      sig: { alg: 'bip322', pubkey: inputs.principal, value: placeholder },
    }
    return { ...envelope, id: Envelope.idOf(crypto, Delegation.message(envelope)) }
  }

  function linksOf(vector: Vector): unknown[] {
    const parent = vector.cross_refs?.parent_vector
    return [...(parent ? linksOf(vectors.json(parent)) : []), delegationOf(vector)]
  }

  function revocationOf({ address, ...fields }: Vector) {
    return Revocation.verify(crypto, { ...fields, signer: party(address), sig: { value: placeholder } })
  }

  function expectHashed(message: string, { expected }: Vector) {
    if (expected.canonical_message) expect(message).toBe(expected.canonical_message)
    if (expected.canonical_message_bytes_len)
      expect(Buffer.byteLength(message)).toBe(expected.canonical_message_bytes_len)
    if (expected.id) expect(Envelope.idOf(crypto, message)).toBe(expected.id)
  }

  const runners: Record<string, (vector: Vector) => string> = {
    delegation(vector) {
      const { inputs, expected } = vector
      expectHashed(Delegation.message(delegationOf(vector)), vector)
      if (expected.envelope && inputs.scopes && !vector.negative) {
        const canonical = inputs.scopes.map((text: string) =>
          Scope.format(Scope.parse(text, inputs.scope_mode)),
        )
        expect(canonical.sort()).toEqual(expected.envelope.scopes)
      }
      if (expected.strict_outcome) {
        expect(verdict(() => DelegationChain.verify(crypto, linksOf(vector)))).toBe(expected.strict_outcome)
      }
      for (const { scope } of vector.additional_malformed_examples_for_implementer_smoke_tests ?? []) {
        expect(verdict(() => Scope.parse(scope))).toBe('E_BAD_SCOPE_GRAMMAR')
      }
      return verdict(() => DelegationChain.verify(crypto, linksOf(vector), inputs.scope_mode))
    },
    subdelegation: (vector) => runners.delegation(vector),

    action(vector) {
      const { inputs, expected, cross_refs } = vector
      const content = { hash: inputs.content_hash, length: inputs.content_length, mime: inputs.content_mime }
      const draft = Action.draft(crypto, { ...inputs, content, signer: party(inputs.address) })
      expectHashed(draft.message, vector)
      const action = Action.parse(draft.seal(expected.envelope?.sig.value ?? placeholder))
      if (expected.envelope) expect(action).toEqual(expected.envelope)
      const mode = inputs.scope_mode
      const chain = DelegationChain.verify(crypto, linksOf(vectors.json(cross_refs.delegation_vector)), mode)
      const revocations = (inputs.revocations ?? []).map((fields: Vector) => ({
        revocation: revocationOf({ ...fields, delegation_id: chain.leaf.id }),
      }))
      const evidence = { crypto, chain, revocations, mode }
      return verdict(() =>
        vector.live
          ? Verification.live(
              action,
              evidence,
              Date.parse(inputs.verified_at),
              inputs.max_skew_seconds * 1000,
            )
          : Verification.asOfSignedAt(action, evidence),
      )
    },

    revocation({ inputs, expected, cross_refs, negative }) {
      const revocation = expected.envelope
        ? Revocation.verify(crypto, expected.envelope)
        : revocationOf(inputs)
      if (expected.id) expect(revocation.id).toBe(expected.id)
      const chain = DelegationChain.verify(crypto, linksOf(vectors.json(cross_refs.delegation_vector)))
      const after = verdict(() =>
        Verification.delegation({ chain, revocations: [{ revocation }] }, chain.leaf.issuedAt),
      )
      expect(after).toBe(negative ? 'accepted' : 'E_REVOKED')
      return verdict(() => Revocation.assertMayRevoke(chain.leaf, revocation.signer.address))
    },
  }

  const applicable = all.filter((name) => !isFederation(name) && !name.includes('private-scope'))
  it.each(applicable)('%s', (name) => {
    const vector = vectors.json(name)
    const wanted = vector.expected.error_code ?? vector.signature_check?.expected.error_code ?? 'accepted'
    expect(runners[vector.kind](vector)).toBe(wanted)
  })

  it('finds the vectors, and refuses each real signature once it is moved to another envelope', () => {
    expect(applicable.length).toBeGreaterThan(50)
    const signed = all.map(vectors.json).filter((each) => each.signature_check && each.kind === 'delegation')
    expect(signed.length).toBeGreaterThan(2)
    for (const { expected } of signed) {
      const other = { ...expected.envelope, nonce: 'f'.repeat(32) }
      other.id = Envelope.idOf(crypto, Delegation.message(other))
      expect(verdict(() => DelegationChain.verify(crypto, other))).toBe('E_BAD_SIG')
    }
  })

  it.each(all.filter((name) => isFederation(name) && !name.includes('descriptor-3of5')))(
    'refuses %s by name',
    (name) => {
      const { kind, expected } = vectors.json(name)
      const verify = kind === 'revocation' ? Revocation.verify : DelegationChain.verify
      expect(() => verify(crypto, expected.envelope)).toThrow(/Federation \w+ are not supported/)
    },
  )
})

describeVectors('the RFC 8785 vectors', 'rfc8785', (vectors) => {
  it.each(['arrays', 'french', 'structures', 'unicode', 'values', 'weird'])('%s', (name) => {
    expect(Envelope.toFile(vectors.json(`input/${name}.json`))).toBe(
      `${vectors.bytes(`output/${name}.json`)}\n`,
    )
  })
})
