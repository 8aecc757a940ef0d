import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts'
import { expect, it } from 'vitest'
import { crypto, grant, type TestGrant } from '../../test/delegation.ts'
import * as Audit from './Audit.ts'
import * as AuditRecord from './AuditRecord.ts'
import * as JsonStream from './JsonStream.ts'
import { Refusal } from './Refusal.ts'
import type { Revocation } from './Revocation.ts'
import * as Voucher from './Voucher.ts'
import * as Wire from './Wire.ts'

const payerKey = generatePrivateKey()
const domain = { chainId: 1, paymentManager: `0x${'11'.repeat(20)}` } as const
const vouchers = Voucher.scheme(domain, crypto)
const server = 'https://example.com/mcp'
const lastWeek = Date.now() - 8 * 86_400_000

function callOf(granted: TestGrant, index: number) {
  const invocation = { server, tool: 'search', arguments: { index } }
  const voucher = vouchers.sign(
    { sessionId: 1n, cumulativeAmount: BigInt(index + 1) },
    Buffer.from(payerKey.slice(2), 'hex'),
  )
  return {
    ...invocation,
    v: 1,
    type: 'call',
    at: new Date().toISOString(),
    verdict: 'served',
    action: granted.stamp(invocation, granted.chain.leaf.issuedAt + 1000 * index)[Wire.meta.action],
    voucher: AuditRecord.toVoucher({ ...voucher, ...domain, signer: privateKeyToAddress(payerKey) }),
  }
}

function verify(values: unknown[], found: Revocation[] = [], options: Partial<Audit.Options> = {}) {
  const text = values.map((value) => JSON.stringify(value)).join('\n')
  return Audit.verify(JsonStream.objects([text]), {
    crypto,
    revocations: async () => ({ found }),
    ...options,
  })
}

const faults = async (...given: Parameters<typeof verify>) =>
  (await verify(...given)).failures.map(({ line, code }) => `${line} ${code}`)

const granted = grant({ now: lastWeek, scopes: ['mcp:invoke(max_invocations<=3)'] })
const head = { v: 1, type: 'grant', ...granted.wire }
const [first, second, third, fourth] = [0, 1, 2, 3].map((index) => callOf(granted, index))

it('accepts a log under a delegation that has since ended, and says what it checked', async () => {
  const hashOnly = { ...third, arguments: undefined, voucher: { ...third.voucher, signer: undefined } }
  const report = await verify([head, first, { v: 1, type: 'refusal' }, head, second, hashOnly])
  expect(report).toMatchObject({
    ok: true,
    delegations: 1,
    actions: 3,
    contentChecked: 2,
    vouchersChecked: 2,
    vouchersUnchecked: 1,
    refusals: 1,
  })
  expect(Audit.notes(report).join()).toMatch(
    /1 of 3 actions had no invocation.*agent's claim.*1 of the vouchers/,
  )
})

it.each([
  ['E_BAD_ACTION_STAMP', { arguments: { index: 9 } }],
  ['E_SCOPE_DENIED', { arguments: undefined, tool: 'delete' }],
  ['bad voucher', { voucher: { ...second.voucher, cumulativeAmount: '1000' } }],
  ['bad voucher', { voucher: first.voucher }],
  ['already used', first],
  ['E_UNSUPPORTED_VERSION', { v: 2 }],
  ['E_MALFORMED', { action: null }],
  ['E_DELEGATION_MISMATCH', callOf(grant(), 1)],
])('names the line of a record that earns %s, and goes on (case %#)', async (code, change) => {
  const report = await verify([head, first, { ...second, ...change }, third])
  expect(report).toMatchObject({ ok: false, actions: 2, failures: [{ line: 3, code }] })
})

it('sees more calls served than the grant allows, counting those of its sub-agents', async () => {
  expect(await faults([head, first, second, third, fourth])).toEqual(['5 E_SCOPE_DENIED'])
  expect(await faults([head, first, second, { ...third, verdict: 'unknown' }, fourth])).toEqual([])
  const sub = granted.subdelegate({ now: lastWeek })
  expect(await faults([{ ...head, ...sub.wire }, first, second, third, callOf(sub, 3)])).toEqual([
    '5 E_SCOPE_DENIED',
  ])
})

it('refuses only the calls dated from a revocation on, wherever the revocation comes from', async () => {
  const revocation = granted.revoke(granted.agent, Date.parse(second.action.signed_at))
  expect(await faults([head, first, second], [revocation])).toEqual(['3 E_REVOKED'])
  expect(await faults([revocation, head, first, second])).toEqual(['4 E_REVOKED'])
  expect(await faults([head, second, revocation])).toEqual(['3 E_MALFORMED'])
})

it('judges a pair now unless asked otherwise, and a lone delegation always', async () => {
  const pair = [granted.wire.delegation, first.action]
  expect(await faults([pair])).toEqual(['1 E_EXPIRED'])
  expect(await faults([pair], [], { asOfSignedAt: true, invocation: first })).toEqual([])
  expect(await faults([pair], [], { asOfSignedAt: true, invocation: second })).toEqual([
    '1 E_BAD_ACTION_STAMP',
  ])
  expect(await faults([granted.wire.delegation], [], { asOfSignedAt: true })).toEqual(['1 E_EXPIRED'])
  const current = grant()
  expect(await faults([current.wire.delegation])).toEqual([])
  expect(await faults([[current.wire.delegation, current.revoke()]])).toEqual(['1 E_REVOKED'])
})

it('never passes what it could not check', async () => {
  const revocations = async () => ({ found: [], unchecked: new Refusal('unchecked', 'No answer.') })
  expect(await faults([head, first], [], { revocations })).toEqual(['1 unchecked'])
  expect(await faults([[]])).toEqual(['1 E_MALFORMED'])
  expect(await faults([{ v: 1, type: 'refusal' }])).toEqual(['1 E_MALFORMED'])
})
