import { expect, test } from 'vitest'
import type { Deployment } from '../../sdk/protocol/Deployment.ts'
import type { SessionFacts } from '../../server/delegations/money.ts'
import { settlementOf } from './settlement.ts'

const [paymentManager, signer, other] = ['a', 'b', 'c'].map((digit) => `0x${digit.repeat(40)}` as const)
const deployment = { chainId: 1, contracts: { paymentManager } } as Deployment
const voucher = {
  chainId: 1,
  paymentManager,
  signer,
  sessionId: 7n,
  cumulativeAmount: 20n,
  signature: '0x00',
} as const
const session = {
  id: 7n,
  status: 'settled',
  signer,
  delegationId: '0xroot',
  price: 10n,
  deposit: 50n,
  spent: 20n,
}

test.each([
  ['Settled', 10n, {}, {}],
  ['Settled', 10n, {}, { spent: 30n }],
  ['Not settled yet', 10n, {}, { status: 'open', spent: 0n }],
  ['Never paid', undefined, {}, { spent: 10n }],
  ['Never paid', undefined, {}, { status: 'reclaimed', spent: 0n }],
  ['Not its session', undefined, {}, { signer: other }],
  ['Not its session', undefined, {}, { delegationId: '0xanother' }],
  ['Other market', undefined, { voucher: { ...voucher, chainId: 2 } }, {}],
  ['Other market', undefined, { voucher: { ...voucher, paymentManager: other } }, {}],
  ['No charge', undefined, { outcome: 'failed' as const }, {}],
])('case %#: %s', (status, cost, call, facts) => {
  const found = settlementOf(deployment, { voucher, rootId: 'root', ...call }, {
    ...session,
    ...facts,
  } as SessionFacts)
  expect([found.status, found.cost]).toEqual([status, cost])
})
