import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Receipt } from '../sdk/client/call.ts'
import { CallError } from '../sdk/client/call-error.ts'
import type { Client } from '../sdk/client/client.ts'
import { createStamper } from '../sdk/client/stamper.ts'
import { walletFunder } from '../sdk/client/wallet-funder.ts'
import { createNodeClient } from '../sdk/node-client.ts'
import type { Person } from '../test/chain.ts'
import { crypto, grant, newKey } from '../test/delegation.ts'
import type { Books, Payer } from './books.ts'
import { persist } from './patience.ts'
import { routeTo } from './route.ts'
import { price, type Seller, type World } from './world.ts'

/** A buyer that outwaits a restart, and gives up on a silent node after two seconds. */
const timing = { silence: 2000, resends: [20, 50, 100, ...Array(200).fill(250)], deposit: 20_000 }
const callsPerSession = 2500n
/** After these, the same call fetches its result. After any other failure, it would be a new call. */
const worthRepeating = ['unanswered', 'chain-unreachable']

export interface Buyer {
  seller: Seller
  /** The session that it used last. */
  sessionId?: bigint
  done: Promise<void>
}

/** Calls through the SDK until the books close. If its client turns against the seller, a new wallet goes on. */
export async function startBuyer(
  world: World,
  books: Books,
  place: number,
  pauseMs?: number,
): Promise<Buyer> {
  const { deployment, chain } = world
  const seller = world.sellers[place % 4 === 1 ? 1 : 0]
  const buyer: Buyer = { seller, done: Promise.resolve() }

  async function call(client: Client, label: string, n: number): Promise<Receipt | CallError> {
    const options = { idempotencyKey: n % 500 === 0 ? label : undefined }
    for (let tries = 1; ; tries++) {
      try {
        return await client.call(seller.service.id, n % 2 ? 'act' : 'look', { label }, options)
      } catch (error) {
        if (!(error instanceof CallError)) throw error
        books.fail(error.code)
        if (!worthRepeating.includes(error.code) || tries === 100) return error
        await sleep(100)
      }
    }
  }

  function receive(payer: Payer, label: string, { result, voucher }: Receipt): void {
    const { sessionId = 0n, cumulativeAmount = 0n } = voucher ?? {}
    if (cumulativeAmount !== (payer.totals?.get(sessionId) ?? 0n) + price)
      books.findings.push(
        `${label} was bought with voucher ${cumulativeAmount} of session ${sessionId}, out of turn`,
      )
    payer.totals?.set(sessionId, cumulativeAmount)
    buyer.sessionId = sessionId
    books.receive(payer, label, `${result.content[0]?.text}`)
  }

  async function shop(wallet: Person, name: string): Promise<void> {
    const home = join(world.folder, 'homes', name)
    const payer = books.open({ name, address: wallet.address, home, totals: new Map() })
    const granted = place % 16 === 4 || place % 16 === 5 ? grant({ agent: newKey('p2wpkh') }) : undefined
    const client = await createNodeClient({
      deployment,
      home,
      fetch: routeTo(seller),
      funder: walletFunder({ deployment, wallet, signerKey: wallet.key }),
      stamper: granted && createStamper({ chain: granted.wire, signer: granted.agent, crypto, fetch }),
      deposit: price * callsPerSession,
      rate: false,
      timing,
    })
    for (let n = 1; !books.isClosing; n++) {
      if (pauseMs) await sleep(pauseMs)
      const label = `${name}/${n}`
      const outcome = await call(client, label, n)
      if (outcome instanceof CallError) {
        if (outcome.code === 'avoided') break
        if (outcome.code !== 'tool-failed') await sleep(100)
      } else if (outcome.result.isError) books.fail('isError')
      else receive(payer, label, outcome)
    }
    for (const { reason } of await client.avoided()) {
      if (/more than|never delivered/.test(reason))
        books.findings.push(`${name} says of its seller: ${reason}`)
    }
    await persist(() => client.close())
  }

  async function work(first: Person): Promise<void> {
    for (let life = 0, wallet = first; ; life++) {
      await shop(wallet, `buyer-${place}.${life}`)
      if (books.isClosing) return
      wallet = await world.inChainLane(() => chain.buyer())
    }
  }
  buyer.done = work(await chain.buyer())
  return buyer
}
