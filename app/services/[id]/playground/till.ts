import type { Address, Hex } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import * as Chain from '../../../../sdk/chain/Chain.ts'
import * as Sessions from '../../../../sdk/chain/Sessions.ts'
import * as Token from '../../../../sdk/chain/Token.ts'
import { browserJournal } from '../../../../sdk/client/browser-journal.ts'
import type { Arguments, Receipt } from '../../../../sdk/client/call.ts'
import { CallError } from '../../../../sdk/client/call-error.ts'
import { createClient } from '../../../../sdk/client/client.ts'
import { DeclinedError, type Funder } from '../../../../sdk/client/funder.ts'
import type { SessionRecord } from '../../../../sdk/client/ledger.ts'
import { sponsored } from '../../../../sdk/client/sponsored.ts'
import * as Amount from '../../../../sdk/protocol/Amount.ts'
import * as Crypto from '../../../../sdk/protocol/Crypto.ts'
import type { Site } from '../../../_shell/site.tsx'
import { explain } from '../../../_wallet/explain.ts'
import { Failure } from '../../../_wallet/failure.ts'
import { facilitatorUrl } from '../../../_wallet/network.ts'
import type { Plan, Transact } from '../../../_wallet/plan.ts'
import { awaitIndex } from '../../../_wallet/run-plan.ts'
import { depositPlan, type Offer, ratingPlan } from './plans.ts'

export interface Outcome extends Receipt {
  milliseconds: number
  /** What went to the node and back, in order. */
  exchange: { title: string; body: unknown }[]
}

export interface Tab extends SessionRecord {
  /** Who got what, from the chain's own event. */
  split: Sessions.Settlement | undefined
}

/** The paying client, for one service and one person. What goes wrong is thrown as a `Failure`. */
export interface Till {
  /** Undefined when the person decided against the deposit. */
  call(tool: string, args: Arguments): Promise<Outcome | undefined>
  /** The newest session with this service. */
  tab(): Promise<Tab | null>
  settle(id: bigint): Promise<void>
  rate(id: bigint, score: number): Promise<void>
  close(): Promise<unknown>
}

const callsPerDeposit = 10n

class CancelledError extends DeclinedError {}

/** Signs vouchers, so that the wallet is asked only for deposits. It can lose no more than those. */
function voucherKey(user: Address): Hex {
  const name = `farebox.v1.voucher-key.${user}`
  const key = (localStorage.getItem(name) as Hex | null) ?? generatePrivateKey()
  localStorage.setItem(name, key)
  return key
}

/** Whenever the client wants the wallet, the person first sees what for. */
function askingFunder(site: Site, user: Address, offer: Offer, transact: Transact): Funder {
  const chain = Chain.connect(site.deployment)
  const signerKey = voucherKey(user)
  const url = facilitatorUrl(site)

  async function ask(plan: Plan): Promise<void> {
    const ending = await transact(plan)
    if (ending === 'pending') throw new Error('it is still pending')
    if (ending === 'cancelled') throw new CancelledError()
  }

  return {
    client: user,
    signerKey,
    funds: async () => ({ free: await Token.balance(chain, user) }),
    open: (order) => ask(depositPlan(offer, order)),
    rate: (id, score) => ask(ratingPlan(offer, id, score)),
    // The client reclaims in the background, where a dialog would come from nowhere.
    reclaim: url
      ? sponsored(chain, url, { signer: privateKeyToAccount(signerKey) }).reclaim
      : () =>
          Promise.reject(
            new DeclinedError('An expired session holds your deposit. Reclaim it on the Budgets page.'),
          ),
  }
}

function toFailure(error: unknown, { price }: Offer): Failure {
  if (!(error instanceof CallError)) return explain(error)
  if (error.code === 'budget-exhausted') {
    return new Failure(
      'Not enough USDC',
      `A call costs ${Amount.format(price)}, which is more than your wallet holds. Nothing was charged. Add USDC to your wallet, then try again.`,
      'funds',
    )
  }
  if (error.code === 'unreachable') {
    return new Failure(
      "The seller's node is not answering",
      'Nothing was charged. Try again later, or choose another service from the catalogue.',
    )
  }
  if (error.code === 'price-changed') {
    return new Failure('The price has gone up', 'Nothing was charged. Reload the page to see the new price.')
  }
  return new Failure('The call gave no result', error.message)
}

export function openTill(site: Site, user: Address, offer: Offer, transact: Transact): Till {
  const { deployment } = site
  const chain = Chain.connect(deployment)
  const client = createClient({
    deployment,
    funder: askingFunder(site, user, offer, transact),
    journal: browserJournal(),
    fetch: (url, init) => fetch(url, init),
    crypto: Crypto.portable,
    rate: false,
    deposit: offer.price * callsPerDeposit,
  })

  function fail(error: unknown): undefined {
    if (error instanceof CancelledError || (error as Error).cause instanceof CancelledError) return undefined
    throw toFailure(error, offer)
  }

  async function call(tool: string, args: Arguments): Promise<Outcome> {
    const exchange: Outcome['exchange'] = []
    if (offer.price > 0n) {
      const { request, response } = await client.challenge(offer.id, tool, args)
      exchange.push(
        { title: 'The call, with no payment', body: request },
        { title: 'The node asks to be paid', body: response },
      )
    }
    let sentAt = 0
    const receipt = await client.call(offer.id, tool, args, {
      maxPrice: offer.price,
      onStep(step) {
        if (step.type === 'request') sentAt = performance.now()
        if (step.type === 'request')
          exchange.push({
            title: offer.price > 0n ? 'The call, with a voucher' : 'The call',
            body: step.body,
          })
        if (step.type === 'response') exchange.push({ title: 'The answer', body: step.body })
      },
    })
    return { ...receipt, exchange, milliseconds: performance.now() - sentAt }
  }

  return {
    call: (tool, args) => call(tool, args).catch(fail),
    async tab() {
      const record = (await client.sessions()).find(({ serviceId }) => serviceId === offer.id)
      if (!record) return null
      // The node names the transaction, so only an event for this very session counts.
      const receipt =
        record.txHash &&
        (await chain.client.getTransactionReceipt({ hash: record.txHash }).catch(() => undefined))
      const split = Sessions.settlements(chain, receipt?.logs ?? []).find(
        ({ sessionId }) => sessionId === record.id,
      )
      return { ...record, split }
    },
    async settle(id) {
      const [record] = (await client.settle(id).catch(fail)) ?? []
      if (record?.state !== 'closing') return awaitIndex()
      throw new Failure(
        "The seller's node has not settled",
        `Your ${Amount.format(record.deposit)} deposit stays locked for now. Try again, or reclaim it on the Budgets page after ${new Date(record.expiresAt).toLocaleString()}.`,
      )
    },
    rate: (id, score) => client.rate(id, score).then(awaitIndex, fail),
    close: client.close,
  }
}
