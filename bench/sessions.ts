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
  /** Opens up to 2,000 sessions in one transaction. Nobody else may open one meanwhile. */
  open(count: number, delegationId?: Hex): Promise<Payer[]>
}

const deposit = 10n ** 8n
const gas = 10n ** 9n

/** Someone whose account opens sessions in bulk, with that person's key as their pinned signer. */
export async function bulkBuyer(chain: TestChain, service: Service): Promise<Buyer> {
  const { paymentManager, usdc } = chain.deployment.contracts
  const buyer = await chain.buyer({ eth: 10n ** 24n })
  const account = await Budgets.accountOf(chain, buyer.address)
  await chain.test.setBlockGasLimit({ gasLimit: gas })
  await Chain.send(chain, buyer, Accounts.createCall(chain, buyer.address))
  await chain.mint(account, deposit * 10n ** 6n)

  async function open(count: number, delegationId: Hex = zeroHash): Promise<Payer[]> {
    const { id, pricePerCall: price } = service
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
    const before = await Sessions.count(chain)
    // Signing megabytes, and reading back thousands of logs, would take longer than the openings.
    await chain.test.sendUnsignedTransaction({ from: buyer.address, to: account, data, gas })
    await chain.test.mine({ blocks: 1 })
    if ((await Sessions.count(chain)) !== before + BigInt(count))
      throw new Error('The sessions did not open.')
    return Array.from({ length: count }, (_, n) => ({
      session: { id: before + BigInt(n + 1), price },
      total: 0n,
    }))
  }
  return { ...buyer, open }
}
