import { type Client, parseAbi } from 'viem'
import { getCode, getGasPrice, readContract } from 'viem/actions'

/** The OP Stack's gas price oracle, at the same address on Base, Optimism and their kin. */
export const oracle = '0x420000000000000000000000000000000000000F'
const abi = parseAbi(['function getL1FeeUpperBound(uint256 unsignedTxSize) view returns (uint256)'])

const hasOracle = new WeakMap<Client, boolean>()

/**
 * The wei that an OP Stack rollup takes, on top of gas, for posting so many bytes to Ethereum. It is 0 elsewhere:
 * Arbitrum puts that cost in its gas estimates.
 */
export async function dataFee(client: Client, bytes: number): Promise<bigint> {
  if (!hasOracle.has(client)) hasOracle.set(client, Boolean(await getCode(client, { address: oracle })))
  if (!hasOracle.get(client)) return 0n
  // An oracle from before Fjord has no such function, and an estimate must never hold up a settlement.
  return readContract(client, {
    address: oracle,
    abi,
    functionName: 'getL1FeeUpperBound',
    args: [BigInt(bytes)],
  }).catch(() => 0n)
}

/** The data fee as the gas that would cost as much. */
export async function dataGas(client: Client, bytes: number): Promise<bigint> {
  const fee = await dataFee(client, bytes)
  return fee === 0n ? 0n : fee / ((await getGasPrice(client)) || 1n)
}

/** What each unit of a call's gas costs, with its data fee spread over them. */
export async function pricePerGas(client: Client, call: { gas: bigint; bytes: number }): Promise<bigint> {
  const [price, fee] = await Promise.all([getGasPrice(client), dataFee(client, call.bytes)])
  return price + fee / call.gas
}
