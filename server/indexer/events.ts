import pMap from 'p-map'
import {
  type AbiEvent,
  type DecodeEventLogReturnType,
  decodeEventLog,
  type Hex,
  type PublicClient,
  type RpcLog,
  toEventSelector,
} from 'viem'
import type { Chain } from '../../sdk/chain/Chain.ts'
import { abi as accountFactory } from '../../sdk/chain/generated/AgentAccountFactory.ts'
import { abi as paymentManager } from '../../sdk/chain/generated/PaymentManager.ts'
import { abi as reputation } from '../../sdk/chain/generated/Reputation.ts'
import { abi as serviceRegistry } from '../../sdk/chain/generated/ServiceRegistry.ts'
import { abi as staking } from '../../sdk/chain/generated/Staking.ts'
import * as Logs from '../../sdk/chain/Logs.ts'

const abi = [...accountFactory, ...paymentManager, ...reputation, ...serviceRegistry, ...staking] as const

const names = [
  'AccountCreated',
  'KeyGranted',
  'SessionOpened',
  'SessionSettled',
  'SessionReclaimed',
  'TillForwarded',
  'Rated',
  'ServiceListed',
  'ServiceUpdated',
  'ServiceActiveSet',
  'OperatorRegistered',
  'HotKeySet',
  'ProfileSet',
  'Staked',
  'Unbonded',
] as const

type Decoded = Extract<DecodeEventLogReturnType<typeof abi>, { eventName: (typeof names)[number] }>

export type Event = Decoded & { block: bigint; logIndex: number; txHash: Hex; at: Date }

// Given a whole ABI, viem hashes every signature in it again for each log.
const bySelector = new Map<string | undefined, AbiEvent>(
  abi.flatMap((item) =>
    item.type === 'event' && names.some((name) => name === item.name) ? [[toEventSelector(item), item]] : [],
  ),
)

/** The events that the index follows, in a range of blocks, in order. */
export async function readEvents(chain: Chain, range: Logs.Range, head: bigint): Promise<Event[]> {
  const { client, deployment } = chain
  const { accountFactory, paymentManager, reputation, serviceRegistry, staking } = deployment.contracts
  const filter = {
    address: [accountFactory, paymentManager, reputation, serviceRegistry, staking],
    topics: [[...bySelector.keys()] as Hex[]],
  }
  const logs = await Logs.whole(chain, filter, range, head)
  const times = await blockTimes(client, logs)
  return logs.map((log) => ({
    ...(decodeEventLog({ ...log, abi: [bySelector.get(log.topics[0])] }) as unknown as Decoded),
    block: BigInt(log.blockNumber as Hex),
    logIndex: Number(log.logIndex),
    txHash: log.transactionHash as Hex,
    at: new Date(Number(log.blockTimestamp ?? times.get(log.blockNumber)) * 1000),
  }))
}

/** For the logs of providers that leave the time out. */
async function blockTimes(client: PublicClient, logs: RpcLog[]): Promise<Map<Hex | null, bigint>> {
  const numbers = new Set(logs.flatMap((log) => (log.blockTimestamp ? [] : [log.blockNumber as Hex])))
  const timeOf = async (number: Hex): Promise<[Hex, bigint]> => [
    number,
    (await client.getBlock({ blockNumber: BigInt(number) })).timestamp,
  ]
  return new Map(await pMap(numbers, timeOf, { concurrency: 50 }))
}
