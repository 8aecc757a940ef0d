import { type Address, encodeFunctionData, type Hex, parseSignature } from 'viem'
import { generatePrivateKey } from 'viem/accounts'
import * as Accounts from '../../sdk/chain/Accounts.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import { abi as usdcAbi } from '../../sdk/chain/generated/LocalUSDC.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Stakes from '../../sdk/chain/Stakes.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { simulateOperation } from '../../server/facilitator/simulation.ts'
import { type Person, startChain, type TestChain } from '../../test/chain.ts'
import type { Figure, Suite } from '../report.ts'
import { bulkBuyer } from '../sessions.ts'

const calls = 1000n
const price = 1000n
const batchSize = 50

/** All the gas of the blocks that `work` causes. */
async function gasOf(chain: TestChain, work: () => Promise<unknown>): Promise<number> {
  const start = await chain.client.getBlockNumber()
  await work()
  let gas = 0n
  for (let blockNumber = await chain.client.getBlockNumber(); blockNumber > start; blockNumber--) {
    gas += (await chain.client.getBlock({ blockNumber })).gasUsed
  }
  return Number(gas)
}

async function transferWithAuthorization(chain: TestChain, payer: Person, to: Address): Promise<void> {
  const { usdc } = chain.deployment.contracts
  const validBefore = BigInt((await Chain.now(chain)) + 600)
  const message = {
    from: payer.address,
    to,
    value: price,
    validAfter: 0n,
    validBefore,
    nonce: generatePrivateKey(),
  }
  const signature = await payer.signTypedData({
    domain: await Token.domain(chain, usdc),
    types: { TransferWithAuthorization: Token.authorizationFields },
    primaryType: 'TransferWithAuthorization',
    message,
  })
  const { v, r, s } = parseSignature(signature)
  const args = [payer.address, to, price, 0n, validBefore, message.nonce, Number(v), r, s] as const
  const data: Hex = encodeFunctionData({ abi: usdcAbi, functionName: 'transferWithAuthorization', args })
  await Chain.send(chain, chain.deployer, { to: usdc, data })
}

/** The operator has an earning delegator, so a settlement pays all four parties. */
async function measure(chain: TestChain): Promise<Figure[]> {
  const [service, buyer] = [await chain.service({ pricePerCall: price }), await chain.buyer()]
  await Stakes.add(chain, await chain.buyer(), service.operator, 1_000_000n)
  await chain.travel(2 * 86_400)
  const terms = { serviceId: service.id, deposit: 2n * calls * price, maxPrice: price }

  async function settle(signer: Chain.Signer): Promise<void> {
    const { logs } = await chain.settle(
      await chain.voucher(signer, await Sessions.count(chain), calls * price),
    )
    const [paid] = Sessions.settlements(chain, logs)
    if (paid?.amount !== calls * price || !paid.delegatorShare) throw new Error('The settlement is wrong.')
  }

  // As on a marketplace in use, every payee already has a balance.
  await chain.session({ buyer, service, ...terms })
  await settle(buyer)

  const transfer = await gasOf(chain, () => transferWithAuthorization(chain, buyer, service.operator))
  const open = await gasOf(chain, async () => Sessions.open(chain, buyer, await Sessions.order(chain, terms)))
  const settled = await gasOf(chain, () => settle(buyer))
  const gasless = await gasOf(chain, () => chain.session({ buyer, service, ...terms }))

  const { account, key } = await chain.budget()
  async function openByKey(): Promise<void> {
    const order = await Sessions.order(chain, { ...terms, signer: key.address })
    const operation = await Accounts.sign(chain, key, await Accounts.openCall(chain, account, order))
    const relayer = { chain, key: DevKeys.account(chain.deployment, 'facilitator'), bundler: undefined }
    const { via } = (await simulateOperation(relayer, operation)).plan
    if ('data' in via) await Chain.send(chain, relayer.key, { to: via.to, data: via.data })
  }
  const byKey = await gasOf(chain, openByKey)
  await settle(key)
  const byKeyAgain = await gasOf(chain, openByKey)
  await settle(key)

  const payer = await bulkBuyer(chain, service)
  const opened = await payer.open(batchSize)
  const vouchers = await Promise.all(opened.map(({ session }) => chain.voucher(payer, session.id, price)))
  const batch = await Chain.send(chain, chain.hotKey, Sessions.settleBatchCall(chain, vouchers))
  if (Sessions.settlements(chain, batch.logs).length !== batchSize) throw new Error('The batch skipped some.')

  const saving = (opening: number): number => (transfer * Number(calls)) / (opening + settled)
  const target = { atLeast: 150 }
  return [
    { name: 'One EIP-3009 transfer', value: transfer, unit: 'gas' },
    { name: 'Approve and open, from an EOA', value: open, unit: 'gas' },
    { name: 'Gasless open', value: gasless, unit: 'gas' },
    { name: "A session key's first open, as a user operation", value: byKey, unit: 'gas' },
    { name: "Its next open, which credits the first's refund", value: byKeyAgain, unit: 'gas' },
    { name: 'Settle, paying four parties', value: settled, unit: 'gas' },
    {
      name: `Settle, in a batch of ${batchSize} from one payer`,
      value: Number(batch.gasUsed) / batchSize,
      unit: 'gas',
    },
    { name: '1,000 transfers over 1,000 calls, own gas', value: saving(open), unit: '×', target },
    { name: '1,000 transfers over 1,000 calls, gasless', value: saving(gasless), unit: '×', target },
    { name: '1,000 transfers over 1,000 calls, session key', value: saving(byKey), unit: '×' },
  ]
}

export const run: Suite = async () => {
  const chain = await startChain()
  return measure(chain).finally(chain.stop)
}
