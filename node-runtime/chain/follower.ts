import { type Address, formatLog, type Hex, isAddressEqual, type Log, pad, parseEventLogs } from 'viem'
import type { Chain } from '../../sdk/chain/Chain.ts'
import { abi } from '../../sdk/chain/generated/PaymentManager.ts'
import * as Logs from '../../sdk/chain/Logs.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import type { Session } from '../../sdk/protocol/Session.ts'
import type { Settings } from '../settings.ts'
import { StoreError } from '../store/snapshot.ts'
import { Turns } from '../store/turns.ts'
import type { Cursor, VoucherStore } from '../store/voucher-store.ts'
import type { ChainClock } from './clock.ts'

/** What the node must hear about. Each may be told twice. */
export interface ChainListener {
  /** The operator's sessions that have opened, and are open still. */
  sessionsOpened(sessions: Session[]): void
  sessionsClosed(closed: { sessionId: bigint; txHash: Hex }[]): Promise<void>
  listingsChanged(): Promise<void>
  /** What was read at or after this block may no longer hold. */
  doubt(sinceBlock: number): Promise<void>
}

export interface FollowerParts {
  chain: Chain
  store: VoucherStore
  clock: ChainClock
  operator: Address
  settings: Settings
}

interface Head {
  number: number
  hash: Hex
  parentHash: Hex
}

/** Past this many blocks, reading each stored session is less work than reading the logs. */
const longestCatchUp = 5000

/** Follows the chain's head, so that open sessions can be cached and a call needs no RPC. */
export class Follower {
  /** The highest block seen. */
  head = 0
  readonly #parts: FollowerParts
  readonly #turns = new Turns<'follow'>()
  #cursor: Cursor | undefined
  #headHash: Hex | undefined
  /** Blocks that were read from since the last catch-up. One may have come and gone in between. */
  readonly #glimpsed = new Map<Hex, number>()

  constructor(parts: FollowerParts) {
    this.#parts = parts
  }

  /** The last block whose events the listener has been told of. */
  get followed(): number {
    return this.#cursor?.block ?? 0
  }

  async start(): Promise<void> {
    const { chainId, contracts } = this.#parts.chain.deployment
    const stored = await this.#parts.store.readCursor()
    if (
      stored &&
      (stored.chainId !== chainId || !isAddressEqual(stored.paymentManager, contracts.paymentManager))
    ) {
      throw new StoreError(
        `This store holds vouchers for ${stored.paymentManager} on chain ${stored.chainId}, not for ` +
          `${contracts.paymentManager} on chain ${chainId}. Give each deployment its own folder.`,
      )
    }
    const head = await this.#readHead()
    this.#cursor = stored
    if (!stored) await this.#moveTo(head)
  }

  /** The present head. What is read at it will be doubted if it is ever replaced. */
  async glimpse(): Promise<bigint> {
    const { number, hash } = await this.#readHead()
    this.#glimpsed.set(hash, number)
    return BigInt(number)
  }

  /** Tells the listener of everything up to the present head. */
  catchUp(listener: ChainListener): Promise<void> {
    return this.#turns.take('follow', async () => {
      const cursor = this.#cursor
      if (!cursor) return
      const relied = new Map([...this.#glimpsed, [cursor.hash, cursor.block]])
      const head = await this.#readHead()
      if (Logs.mayLag(this.#parts.chain, BigInt(head.number), BigInt(cursor.block))) return
      const holds = await Promise.all(
        [...relied].map(([hash, number]) => this.#isAncestor(hash, number, head)),
      )
      if (holds.every(Boolean) && head.number - cursor.block <= longestCatchUp) {
        await this.#readLogs(cursor.block + 1, head.number, listener)
      } else {
        // A reorg is no deeper than finality. After a long absence, anything may have happened.
        const { finalityBlocks } = this.#parts.settings
        const isNear = Math.abs(head.number - cursor.block) <= finalityBlocks
        const since = isNear ? Math.max(0, Math.min(head.number, cursor.block) - finalityBlocks) : 0
        await listener.listingsChanged()
        await listener.doubt(since)
        if (isNear) await this.#readLogs(since, head.number, listener)
      }
      if (head.hash !== cursor.hash) await this.#moveTo(head)
      for (const hash of relied.keys()) this.#glimpsed.delete(hash)
    })
  }

  async #readHead(): Promise<Head> {
    const { number, hash, parentHash, timestamp } = await this.#parts.chain.client.getBlock()
    if (hash !== this.#headHash) this.#parts.clock.observe(timestamp)
    this.#headHash = hash
    this.head = Number(number)
    return { number: this.head, hash, parentHash }
  }

  async #isAncestor(hash: Hex, number: number, head: Head): Promise<boolean> {
    if (hash === head.hash || hash === head.parentHash) return true
    if (number >= head.number - 1) return false
    return (await this.#parts.chain.client.getBlock({ blockNumber: BigInt(number) })).hash === hash
  }

  async #moveTo({ number, hash }: Head): Promise<void> {
    const { chainId, contracts } = this.#parts.chain.deployment
    this.#cursor = { chainId, paymentManager: contracts.paymentManager, block: number, hash }
    await this.#parts.store.writeCursor(this.#cursor)
  }

  async #readLogs(first: number, last: number, listener: ChainListener): Promise<void> {
    const { chain } = this.#parts
    const { paymentManager, serviceRegistry } = chain.deployment.contracts
    const address = [paymentManager, serviceRegistry]
    const operator = pad(this.#parts.operator).toLowerCase()
    const opened = new Map<bigint, Session>()
    const pages = Logs.pages(BigInt(first), BigInt(last), (range) =>
      Logs.whole(chain, { address }, range, BigInt(last)),
    )
    for await (const page of pages) {
      const logs = page.map((log) => formatLog(log) as Log<bigint, number, false>)
      if (logs.some(({ address }) => isAddressEqual(address, serviceRegistry)))
        await listener.listingsChanged()
      // Sifted by topic first, as decoding is slow and most of a market's sessions are other operators'.
      const own = logs.filter(({ topics }) => topics[3] === operator)
      const openings = parseEventLogs({ abi, logs: own, eventName: 'SessionOpened' })
      for (const { args } of openings) {
        const session = Sessions.from(args.sessionId, args.session)
        if (session) opened.set(session.id, session)
      }
      const newest = openings.at(-1)
      if (newest) this.#glimpsed.set(newest.blockHash, Number(newest.blockNumber))

      const closes = parseEventLogs({ abi, logs, eventName: ['SessionSettled', 'SessionReclaimed'] })
      for (const { args } of closes) opened.delete(args.sessionId)
      await listener.sessionsClosed(
        closes.map(({ args, transactionHash }) => ({ sessionId: args.sessionId, txHash: transactionHash })),
      )
    }
    listener.sessionsOpened([...opened.values()])
  }
}
