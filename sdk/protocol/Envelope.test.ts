import fc from 'fast-check'
import { expect, test } from 'vitest'
import { crypto, grant, verdict } from '../../test/delegation.ts'
import { fuzz, variantsOf } from '../../test/fuzz.ts'
import * as Action from './Action.ts'
import * as Delegation from './Delegation.ts'
import * as DelegationChain from './DelegationChain.ts'
import * as Invocation from './Invocation.ts'
import * as Revocation from './Revocation.ts'
import * as Verification from './Verification.ts'

const now = Date.now()
const granted = grant({ now, scopes: ['mcp:invoke(max_invocations<=5,tool=search)'] }).subdelegate()
const { chain } = granted
const call = { server: 'https://example.com/mcp', tool: 'search', arguments: { q: 1 } }
const seeded = { seed: 322, numRuns: 600 }

/** Runs the checks on what was accepted. `verdict` lets through any error that is not a refusal. */
function ifAccepted<Read>(read: () => Read, check: (accepted: Read) => void): void {
  verdict(() => check(read()))
}

fuzz(
  'a changed delegation chain is refused, or says what was signed',
  fc.property(variantsOf(granted.wire), (wire) => {
    const signed = chain.links.map(({ envelope }) => Delegation.message(envelope))
    ifAccepted(
      () => DelegationChain.verify(crypto, wire),
      ({ links }) =>
        expect(links.map(({ envelope }) => Delegation.message(envelope))).toEqual(
          signed.slice(0, links.length),
        ),
    )
  }),
  seeded,
)

const action = Invocation.sign({ crypto, chain, signer: granted.agent }, call, now)
const evidence = { crypto, chain, revocations: [], content: Invocation.content(crypto, call) }
fuzz(
  'a changed action is refused, or says what was signed',
  fc.property(variantsOf(action), (sent) => {
    ifAccepted(
      () => Verification.live(Action.parse(sent), evidence, now),
      () => expect(Action.message(sent as Action.Action)).toBe(Action.message(action)),
    )
  }),
  seeded,
)

const revocation = granted.revoke()
fuzz(
  'a changed revocation is refused, or says what was signed',
  fc.property(variantsOf(revocation), (sent) => {
    ifAccepted(
      () => Revocation.verify(crypto, sent),
      ({ id, signer }) => expect([id, signer]).toEqual([revocation.id, revocation.signer]),
    )
  }),
  seeded,
)

test('an unsigned field that is too deep to write back voids a delegation, but never a revocation', () => {
  const deep = JSON.parse(`${'['.repeat(100_000)}${']'.repeat(100_000)}`)
  expect(verdict(() => DelegationChain.verify(crypto, { ...granted.wire.delegation, later: deep }))).toBe(
    'E_MALFORMED',
  )
  expect(Revocation.verify(crypto, { ...revocation, ots: deep })).toEqual(revocation)
})
