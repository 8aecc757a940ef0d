import type { Address } from 'viem'
import * as Operators from '../../../sdk/chain/Operators.ts'
import { type OperatorPage, operatorPage } from '../../catalogue/operator.ts'
import type { Resources } from '../../context.ts'
import type { HostedNode } from '../../generated/client.ts'
import { findHosted } from '../hosted-node.ts'
import { type HostedView, toView } from '../services.ts'
import { type Earnings, earningsOf } from './earnings.ts'
import { type Gas, gasOf } from './gas.ts'

/** What a node's balance must cover before it signs a settlement of one session, rounded up. */
const settlementGas = 300_000n
const fewestSettlements = 20n
const settlementsPerTopUp = 100n
const topUpStep = 10n ** 14n

/** In wei, at the present price of gas. */
export interface Fuel {
  balance: bigint
  settlementsLeft: bigint
  isLow: boolean
  topUp: bigint
}

export interface Overview {
  /** Null until the wallet has registered as an operator. */
  operator: OperatorPage | null
  earnings: Earnings & Gas
  /** Of the hot key in force. */
  fuel: Fuel | null
  minimumStake: bigint
  /** Null where no node is hosted. */
  hostUrl: string | null
  hosted:
    | (Pick<HostedNode, 'goal' | 'settled' | 'problem'> & { hotKey: Address; services: HostedView[] })
    | null
}

export async function fuelOf({ chain }: Resources, address: Address): Promise<Fuel> {
  const [balance, price] = await Promise.all([
    chain.client.getBalance({ address }),
    chain.client.getGasPrice(),
  ])
  const cost = settlementGas * (price || 1n)
  const topUp = ((cost * settlementsPerTopUp) / topUpStep + 1n) * topUpStep
  return { balance, settlementsLeft: balance / cost, isLow: balance < cost * fewestSettlements, topUp }
}

export async function hostedOf({ db, env }: Resources, address: Address): Promise<Overview['hosted']> {
  const node = env.hosting && (await findHosted(db, address))
  if (!node) return null
  const { goal, settled, problem } = node
  const services = node.services.map((service) => toView(env, service))
  return { goal, settled, problem, hotKey: node.hotKey as Address, services }
}

export async function overviewOf(resources: Resources, address: Address, page: number): Promise<Overview> {
  const { db, env, chain } = resources
  const [operator, earned, gas, hosted, minimumStake] = await Promise.all([
    operatorPage(db, address, page),
    earningsOf(db, address),
    gasOf(resources, address),
    hostedOf(resources, address),
    Operators.minimumStake(chain),
  ])
  const fuel = operator && (await fuelOf(resources, operator.hotKey))
  return {
    operator,
    earnings: { ...earned, ...gas },
    fuel,
    minimumStake,
    hostUrl: env.hosting?.url ?? null,
    hosted,
  }
}
