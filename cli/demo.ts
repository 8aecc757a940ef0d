import { formatEther, type Hex } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import * as z from 'zod'
import * as Chain from '../sdk/chain/Chain.ts'
import * as DevKeys from '../sdk/chain/DevKeys.ts'
import * as Ratings from '../sdk/chain/Ratings.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import * as Token from '../sdk/chain/Token.ts'
import type { Step } from '../sdk/client/call.ts'
import type { Client } from '../sdk/client/client.ts'
import { memoryJournal } from '../sdk/client/journal.ts'
import { walletFunder } from '../sdk/client/wallet-funder.ts'
import { createNodeClient } from '../sdk/node-client.ts'
import * as Amount from '../sdk/protocol/Amount.ts'
import * as Wire from '../sdk/protocol/Wire.ts'
import type { StackFile } from './stack/stack-file.ts'

const calls = [
  ['wordcount', 'pay per tool call'],
  ['echo', 'No transaction was sent for this call.'],
  ['wordcount', 'each voucher is a signed running total'],
] as const

const score = 95

/** A new buyer pays the stack's demo service for three calls. Each step is printed as it happens. */
export async function runDemo(stack: StackFile): Promise<void> {
  const { facilitator, node } = stack
  const chain = Chain.connect(stack)

  console.log(`\n1. Ask the node what it sells (GET ${node.url}/services)`)
  const listings = z.array(Wire.listing).parse(await (await fetch(`${node.url}/services`)).json())
  for (const { serviceId, category, pricePerCall } of listings) {
    console.log(`   service ${serviceId}  ${category.padEnd(16)} ${Amount.format(pricePerCall)} a call`)
  }
  const [service] = listings
  if (!service) throw new Error('The node sells nothing.')

  const key = generatePrivateKey()
  const wallet = privateKeyToAccount(key)
  await Chain.send(chain, DevKeys.account(stack, 'buyer'), Token.mintCall(chain, wallet.address, 20_000_000n))
  const [usdc, wei] = await Promise.all([
    Token.balance(chain, wallet.address),
    chain.client.getBalance(wallet),
  ])
  console.log(
    `\n2. Make a buyer\n   ${wallet.address} holds ${Amount.format(usdc)} of play USDC and ${formatEther(wei)} ETH`,
  )

  const funder = walletFunder({ deployment: stack, wallet, signerKey: key, facilitator })
  const deposit = 10n * service.pricePerCall
  const client = await createNodeClient({
    deployment: stack,
    funder,
    journal: memoryJournal(),
    deposit,
    rate: false,
  })
  try {
    await payForCalls(client, service.serviceId)

    console.log('\n5. Settle: the node redeems the last voucher, in one transaction')
    const [session] = await client.settle()
    if (!session?.txHash)
      throw new Error('The node has not settled yet. It will, and the rest of the deposit returns then.')
    console.log(`   ${session.txHash}`)

    await client.rate(session.id, score)
    const tally = await Ratings.ofService(chain, service.serviceId)
    console.log(`\n6. Rate the service ${score} out of 100\n   its score on the chain is now ${tally.score}`)

    await printMoneyFlow(chain, session.id, session.txHash)
    console.log(
      `\nThe buyer now holds ${Amount.format(await Token.balance(chain, wallet.address))}, and paid no gas.`,
    )
  } finally {
    await client.close()
  }
}

async function payForCalls(client: Client, serviceId: bigint): Promise<void> {
  function onStep(step: Step): void {
    if (step.type === 'opening') {
      console.log(
        `\n3. Open a session with ${Amount.format(step.deposit)}: the buyer signs, the facilitator pays the gas`,
      )
    } else if (step.type === 'opened') {
      console.log(
        `   session ${step.session.id} is open\n\n4. Call tools, each with a voucher for the running total`,
      )
    }
  }
  for (const [tool, text] of calls) {
    const { result, voucher } = await client.call(serviceId, tool, { text }, { onStep })
    const total = Amount.format(voucher?.cumulativeAmount ?? 0n)
    console.log(`   voucher ${total}  ${tool}("${text}") → ${result.content[0]?.text}`)
  }
}

async function printMoneyFlow(chain: Chain.Chain, sessionId: bigint, hash: Hex): Promise<void> {
  const { logs } = await chain.client.getTransactionReceipt({ hash })
  const split = Sessions.settlements(chain, logs).find((settled) => settled.sessionId === sessionId)
  const session = await Sessions.get(chain, sessionId)
  if (!split || !session) throw new Error(`${hash} did not settle session ${sessionId}.`)
  const rows: [who: string, amount: bigint, note: string][] = [
    ['Operator', split.operatorShare, session.operator],
    [
      'Delegators',
      split.delegatorShare,
      split.delegatorShare === 0n ? 'none is earning, so the operator gets their 10%' : '',
    ],
    ['Treasury', split.protocolFee, chain.deployment.treasury],
    ['Refund', split.refund, session.client],
  ]
  console.log(`\nWho got the ${Amount.format(session.deposit)} deposit`)
  for (const [who, amount, note] of rows) {
    console.log(`   ${who.padEnd(11)}${Amount.format(amount).padStart(6)}  ${note}`.trimEnd())
  }
}
