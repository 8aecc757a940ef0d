import { type Address, isAddressEqual } from 'viem'
import * as z from 'zod'
import * as Accounts from './Accounts.ts'
import * as Budgets from './Budgets.ts'
import * as Chain from './Chain.ts'
import * as Ratings from './Ratings.ts'
import * as Sessions from './Sessions.ts'

const outcomeSchema = z.object({
  id: z.string().max(200),
  status: z.enum(['pending', 'confirmed', 'failed']),
  txHash: z.templateLiteral(['0x', z.string().regex(/^[0-9a-f]{64}$/)]).optional(),
  /** Why it failed. Nothing moved. */
  reason: z.string().max(1000).optional(),
})

export type Outcome = z.output<typeof outcomeSchema>

export interface Payer {
  signer: Chain.Signer
  /** The account that pays, when the signer is its session key. */
  account?: Address
}

export interface Options {
  /** Such as `https://market.example/api/facilitator`. */
  url: string
  fetch?: typeof fetch
}

/**
 * Each write needs one signature and no ETH, and waits some seconds for its block before it answers `pending`.
 * `RefusedError` means that this request sent nothing. After any other error the chain tells what happened.
 */
export interface Client {
  /** Safe to repeat with the same order. `Sessions.find` gives the session. */
  open(payer: Payer, order: Sessions.Order): Promise<Outcome>
  rate(payer: Payer, sessionId: bigint, score: number): Promise<Outcome>
  reclaim(payer: Payer, sessionId: bigint): Promise<Outcome>
  /** Makes the owner's account if need be, pays the budget into it, and grants a new key. */
  grant(owner: Chain.Signer, key: Address, limits: Budgets.Grant): Promise<Outcome>
  topUp(owner: Chain.Signer, key: Address, amount: bigint): Promise<Outcome>
  /** Replaces all of a key's limits, or grants a key from what the account already holds. */
  setLimits(owner: Chain.Signer, key: Address, limits: Budgets.Grant): Promise<Outcome>
  revoke(owner: Chain.Signer, key: Address): Promise<Outcome>
  withdraw(owner: Chain.Signer, amount: bigint): Promise<Outcome>
  /** USDC and gas, on the local chain only. */
  faucet(address: Address): Promise<Outcome>
  status(id: string): Promise<Outcome>
  /** Resolves once the outcome is no longer pending, and this client's own RPC shows it. */
  wait(outcome: Outcome, signal?: AbortSignal): Promise<Outcome>
}

const requestMs = 30_000

export function client(chain: Chain.Chain, { url, fetch = globalThis.fetch }: Options): Client {
  async function ask(path: string, body?: object): Promise<Outcome> {
    const response = await fetch(`${url.replace(/\/+$/, '')}/${path}`, {
      signal: AbortSignal.timeout(requestMs),
      ...(body && {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
      }),
    }).catch((cause: unknown) => {
      throw new UnreachableError(url, { cause })
    })
    const answer: unknown = await response.json().catch(() => undefined)
    const outcome = outcomeSchema.safeParse(answer)
    if (outcome.success) return outcome.data
    const refusal = z.object({ refused: z.string().max(1000) }).safeParse(answer)
    if (refusal.success) throw new RefusedError(refusal.data.refused, response.status)
    throw new UnreachableError(url, { cause: new Error(`It answered HTTP ${response.status}.`) })
  }

  const relay = (call: Chain.Call): Promise<Outcome> => ask('calls', call)
  const status = (id: string): Promise<Outcome> => ask(`jobs/${encodeURIComponent(id)}`)
  const accountOf = (owner: Chain.Signer): Promise<Address> => Budgets.accountOf(chain, owner.address)

  async function operate(signer: Chain.Signer, call: Chain.Call): Promise<Outcome> {
    const operation = await Accounts.sign(chain, signer, call)
    return ask('operations', { ...operation, nonce: String(operation.nonce) })
  }

  async function wait(outcome: Outcome, signal?: AbortSignal): Promise<Outcome> {
    let latest = outcome
    while (latest.status === 'pending') {
      await Chain.nextPoll(chain.client)
      signal?.throwIfAborted()
      latest = await status(latest.id)
    }
    if (latest.txHash) await Chain.catchUp(chain.client, latest.txHash)
    return latest
  }

  return {
    async open({ signer, account }, order) {
      if (!account) return relay(await Sessions.gaslessOpenCall(chain, signer, order))
      if (!isAddressEqual(order.signer, signer.address)) {
        throw new RefusedError("A session key's order must name that key as its signer.", 400)
      }
      const budget = await Budgets.get(chain, account, signer.address)
      for (const call of budget ? Accounts.creditCalls(account, budget) : []) {
        await wait(await operate(signer, call), AbortSignal.timeout(requestMs))
      }
      return operate(signer, await Accounts.openCall(chain, account, order))
    },
    async rate({ signer, account }, sessionId, score) {
      if (account) return operate(signer, Accounts.rateCall(account, signer.address, sessionId, score))
      return relay(await Ratings.gaslessRateCall(chain, signer, sessionId, score))
    },
    async reclaim({ signer, account }, sessionId) {
      const budget = account && (await Budgets.get(chain, account, signer.address))
      if (account && budget && !budget.revoked)
        return operate(signer, Accounts.reclaimCall(account, sessionId))
      return relay(Sessions.reclaimCall(chain, sessionId))
    },
    grant: async (owner, key, limits) => relay(await Accounts.fundAndGrantCall(chain, owner, key, limits)),
    topUp: async (owner, key, amount) => relay(await Accounts.topUpCall(chain, owner, key, amount)),
    setLimits: async (owner, key, limits) =>
      operate(owner, Accounts.grantCall(await accountOf(owner), key, limits)),
    revoke: async (owner, key) => operate(owner, Accounts.revokeCall(await accountOf(owner), key)),
    withdraw: async (owner, amount) =>
      operate(owner, Accounts.withdrawCall(chain, await accountOf(owner), amount)),
    faucet: (address) => ask('faucet', { address }),
    status,
    wait,
  }
}

/** The facilitator sent nothing for this request. */
export class RefusedError extends Error {
  override readonly name = 'Facilitator.RefusedError'
  /** 429 when a gas cap is reached, and 503 when the facilitator can't pay. The wallet's own gas still works. */
  readonly status: number

  constructor(message: string, status: number) {
    super(message)
    this.status = status
  }
}

/** The request may or may not have been sent to the chain. */
export class UnreachableError extends Error {
  override readonly name = 'Facilitator.UnreachableError'

  constructor(url: string, options: ErrorOptions) {
    super(`The facilitator at ${url} gave no answer, so the transaction may or may not go through.`, options)
  }
}
