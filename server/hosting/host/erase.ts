import { rm } from 'node:fs/promises'
import type { Address, LocalAccount } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import { sendTransaction } from 'viem/actions'
import type * as Chain from '../../../sdk/chain/Chain.ts'
import type { Resources } from '../../context.ts'
import type { HostedNode } from '../../generated/client.ts'
import { hotKeyOf } from '../hosted-node.ts'

/** Sends the hot key's ETH to the operator, less twice the fee: a rollup charges for data on top of gas. */
async function returnGas({ client }: Chain.Chain, account: LocalAccount, to: Address): Promise<void> {
  const [balance, fees] = await Promise.all([client.getBalance(account), client.estimateFeesPerGas()])
  const reserve = (gas: bigint): bigint => 2n * gas * fees.maxFeePerGas
  if (balance <= reserve(21_000n)) return
  const gas = await client.estimateGas({ account: account.address, to, value: 1n })
  if (balance <= reserve(gas)) return
  const value = balance - reserve(gas)
  const hash = await sendTransaction(client, { account, chain: client.chain, to, value, gas, ...fees })
  const { status } = await client.waitForTransactionReceipt({ hash })
  if (status !== 'success') throw new Error(`The transfer ${hash} reverted.`)
}

/** Forgets a node that has nothing left to settle. Its key goes last, so that a failure can be tried again. */
export async function erase({ db, env, chain }: Resources, node: HostedNode, folder: string): Promise<void> {
  const { operator, hotKey } = node
  await returnGas(chain, privateKeyToAccount(hotKeyOf(env, node)), operator as Address)
  await rm(folder, { recursive: true, force: true })
  await db.hostedNode.deleteMany({ where: { operator, hotKey } })
}
