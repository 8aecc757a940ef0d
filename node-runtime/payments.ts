import { setTimeout } from 'node:timers/promises'
import pMap from 'p-map'
import { type Address, formatEther, type LocalAccount } from 'viem'
import type { Chain } from '../sdk/chain/Chain.ts'
import * as Sender from '../sdk/chain/Sender.ts'
import * as Amount from '../sdk/protocol/Amount.ts'
import type { Crypto } from '../sdk/protocol/Crypto.ts'
import * as Deployment from '../sdk/protocol/Deployment.ts'
import * as Voucher from '../sdk/protocol/Voucher.ts'
import type { NodeAuthority } from './authority/node-authority.ts'
import { ChainClock } from './chain/clock.ts'
import { type ChainListener, Follower } from './chain/follower.ts'
import { Recovery } from './chain/recovery.ts'
import { SessionLookup } from './chain/session-lookup.ts'
import { Signatures } from './chain/signatures.ts'
import { FreeFailures } from './gate/free-failures.ts'
import { PaidCalls } from './gate/paid-calls.ts'
import type { Logger } from './log.ts'
import type { Metrics } from './metrics.ts'
import type { Settings } from './settings.ts'
import { creditOf } from './settler/credit.ts'
import { Records } from './settler/records.ts'
import { Redeemer } from './settler/redeemer.ts'
import { type Retirement, settleAll } from './settler/retirement.ts'
import { requestSettlement, type SettleAnswer } from './settler/settle-requests.ts'
import { Settler } from './settler/settler.ts'
import { SmallSettlements } from './settler/small-settlements.ts'
import { StoreError } from './store/snapshot.ts'
import type { SessionRecord, VoucherStore } from './store/voucher-store.ts'
import { type X402Payments, x402Payments } from './x402/assembly.ts'

export interface PaymentParts {
  chain: Chain
  hotKey: LocalAccount
  operator: Address
  store: VoucherStore
  crypto: Crypto
  authority: NodeAuthority
  serves(serviceId: bigint): boolean
  /** Those that the node's services take. */
  assets(): Address[]
  refreshListings(): Promise<void>
  metrics: Metrics
  settings: Settings
  log: Logger
}

export interface Payments {
  calls: PaidCalls
  x402: X402Payments
  settle(body: unknown, isOperator: boolean): Promise<SettleAnswer>
  settleAll(timeoutMs: number): Promise<Retirement>
  /** Brings the gauges up to date, before a scrape. */
  measure(): Promise<void>
  stop(): Promise<void>
}

/** Money seldom reaches the till without the node, so looking for it is not worth an RPC at every poll. */
const pollsPerTillLook = 15

/** Wires together everything of a node that needs a chain, and keeps it following and settling. */
export async function startPayments(parts: PaymentParts): Promise<Payments> {
  const { chain, hotKey, store, metrics, settings, log } = parts
  const isLocal = Deployment.isLocal(chain.deployment)
  const pollMs = (settings.pollSeconds ?? (isLocal ? 0.25 : 2)) * 1000
  const clock = new ChainClock()
  const follower = new Follower({ ...parts, clock })
  await store.replicas?.join(parts.operator)
  await follower.start()

  const sessions = new SessionLookup(chain, follower, parts.operator)
  const records = new Records({ ...parts, follower })
  const listener: ChainListener = {
    listingsChanged: parts.refreshListings,
    sessionsOpened(opened) {
      for (const session of opened) sessions.learn(session)
    },
    async sessionsClosed(closed) {
      for (const { sessionId } of closed) sessions.forget(sessionId)
      await pMap(closed, ({ sessionId, txHash }) => records.refresh(sessionId, txHash), { concurrency: 8 })
    },
    async doubt(sinceBlock) {
      sessions.forgetAll()
      const look = async ({ session, seenAtBlock, state }: SessionRecord): Promise<void> => {
        if (seenAtBlock >= sinceBlock || state === 'missing') await records.refresh(session.id)
      }
      await pMap(store.records(), look, { concurrency: 8 })
    },
  }
  const catchUp = (): Promise<void> => follower.catchUp(listener)

  const sender = Sender.create({
    client: chain.client,
    chainId: chain.deployment.chainId,
    account: hotKey,
    storage: store.transactions,
    onError: (error) => log.warn({ err: error }, 'a settlement could not be sent and will be tried again'),
    pollMs,
    bumpAfterMs: settings.feeBumpSeconds * 1000,
    finalityBlocks: settings.finalityBlocks,
  })
  const small = new SmallSettlements(settings, settings.etherPrice ?? (isLocal ? 0n : Amount.parse('4000')))
  const redeemer = new Redeemer({ ...parts, sender, records, small, clock, catchUp })
  const credit = creditOf(store.replicas, settings)
  const settler = new Settler({ ...parts, records, redeemer, follower, clock, credit })
  const domain = Voucher.domainOf(chain.deployment)
  const recovery = new Recovery(domain, parts.crypto, log)
  const shared = {
    ...parts,
    sessions,
    signatures: new Signatures(chain, domain, recovery),
    clock,
    credit,
    settler,
    freeFailures: new FreeFailures(settings),
  }
  const x402 = x402Payments({ ...shared, sender, small, follower, pollMs })

  const stopping = new AbortController()
  /** A long outage is logged once, not at every poll. */
  async function repeat(work: () => Promise<unknown>, complaint: string, everyMs = pollMs): Promise<void> {
    for (let failing = false; !stopping.signal.aborted; ) {
      try {
        await work()
        failing = false
      } catch (error) {
        if (!failing) log.warn({ err: error }, complaint)
        failing = true
      }
      await setTimeout(everyMs, undefined, { signal: stopping.signal }).catch(() => {})
    }
  }
  let followedAt = Date.now()
  /** A replica that can't see the chain must not keep the others from settling. */
  async function follow(): Promise<void> {
    try {
      await catchUp()
      followedAt = Date.now()
    } catch (error) {
      const isBlind = Date.now() - followedAt > settings.replicaLeaseSeconds * 1000
      if (isBlind && !(error instanceof StoreError)) store.replicas?.stepBack()
      throw error
    }
  }
  const inOffice = (work: () => Promise<unknown>) => async (): Promise<unknown> =>
    settler.isInOffice && work()
  const loops = [
    repeat(follow, 'the chain could not be followed; open sessions are still served'),
    repeat(() => settler.sweep(), 'the stored sessions could not be reviewed'),
    repeat(inOffice(x402.review), 'the stored x402 payments could not be reviewed'),
    repeat(inOffice(x402.emptyTill), 'the till could not be emptied', pollMs * pollsPerTillLook),
  ]

  return {
    calls: new PaidCalls(shared),
    x402,
    settle: (body, isOperator) => requestSettlement(shared, body, isOperator),
    async settleAll(timeoutMs) {
      const [sessions, uncollected] = await Promise.all([
        settleAll(store, settler, timeoutMs),
        x402.collectAll(timeoutMs),
      ])
      return { ...sessions, uncollected }
    },
    async measure() {
      metrics.sessions.set({ state: 'watched' }, settler.watched + redeemer.size)
      metrics.sessions.set({ state: 'closing' }, redeemer.size)
      metrics.block.set(follower.followed)
      const balance = chain.client.getBalance({ address: hotKey.address }).catch(() => undefined)
      const wei = await Promise.race([balance, setTimeout(1000, undefined, { ref: false })])
      if (wei !== undefined) metrics.gasBalance.set(Number(formatEther(wei)))
    },
    async stop() {
      stopping.abort()
      await Promise.all([...loops, redeemer.stop(), recovery.stop()])
    },
  }
}
