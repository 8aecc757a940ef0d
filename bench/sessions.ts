import { encodeFunctionData, erc20Abi, type Hex, zeroHash } from 'viem'
import * as Accounts from '../sdk/chain/Accounts.ts'
import * as Budgets from '../sdk/chain/Budgets.ts'
import * as Chain from '../sdk/chain/Chain.ts'
import { abi as accountAbi } from '../sdk/chain/generated/AgentAccount.ts'
import { abi } from '../sdk/chain/generated/PaymentManager.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import type { Person, TestChain } from '../test/chain.ts'
import type { Payer } from './farebox.ts'

export interface Buyer extends Person {
  /** Opens the sessions in one block. Nobody else may open one meanwhile. */
  open(count: number, delegationId?: Hex): Promise<Payer[]>
}

const deposit = 10n ** 8n
/** As many as fit in a request to anvil. */
const mostPerTransaction = 2000
const gas = 300_000_000n

/** Someone whose account opens sessions in bulk, with that person's key as their pinned signer. */
export async function bulkBuyer(chain: TestChain, service: Service): Promise<Buyer> {
  const { paymentManager, usdc } = chain.deployment.contracts
  const buyer = await chain.buyer({ eth: 10n ** 24n })
  const account = await Budgets.accountOf(chain, buyer.address)
  const { id, pricePerCall: price } = service
  await chain.test.setBlockGasLimit({ gasLimit: 100n * gas })
  await Chain.send(chain, buyer, Accounts.createCall(chain, buyer.address))
  await chain.mint(account, deposit * 10n ** 6n)

  async function send(count: number, delegationId: Hex): Promise<void> {
    const approval = encodeFunctionData({
      abi: erc20Abi,
      functionName: 'approve',
      args: [paymentManager, deposit * BigInt(count)],
    })
    const opening = encodeFunctionData({
      abi,
      functionName: 'openSession',
      args: [id, usdc, deposit, price, buyer.address, delegationId],
    })
    const calls = [
      { target: usdc, value: 0n, data: approval },
      ...Array.from({ length: count }, () => ({ target: paymentManager, value: 0n, data: opening })),
    ]
    const data = encodeFunctionData({ abi: accountAbi, functionName: 'executeBatch', args: [calls] })
    // Signing megabytes, and reading back thousands of logs, would take longer than the openings.
    await chain.test.sendUnsignedTransaction({ from: buyer.address, to: account, data, gas })
  }

  async function open(count: number, delegationId: Hex = zeroHash): Promise<Payer[]> {
    const before = await Sessions.count(chain)
    // Anvil hashes its whole state for each block.
    await chain.test.setAutomine(false)
    for (let left = count; left > 0; left -= mostPerTransaction)
      await send(Math.min(left, mostPerTransaction), delegationId)
    await chain.test.mine({ blocks: 1 })
    await chain.test.setAutomine(true)
    if ((await Sessions.count(chain)) !== before + BigInt(count))
      throw new Error('The sessions did not open.')
    return Array.from({ length: count }, (_, n) => ({
      session: { id: before + BigInt(n + 1), price },
      total: 0n,
    }))
  }
  return { ...buyer, open }
}
