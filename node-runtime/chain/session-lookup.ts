import { setTimeout } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { type Address, maxUint256 } from 'viem'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import type { Session } from '../../sdk/protocol/Session.ts'
import { Allowance } from '../allowance.ts'
import type { SessionRecord } from '../store/voucher-store.ts'
import type { Follower } from './follower.ts'
import { firstRecord, reconcile } from './reconcile.ts'

/** The pause between reads of the session count. It doubles for as long as unknown ids keep coming to nothing. */
const countPauseMs = { shortest: 50, longest: 800 }
/** The latest sessions are read for anyone. They all fit in the cache, so each costs at most one wasted read. */
const recentSessions = 5000n

/** Finds, on the chain, sessions that the store has no record of. */
export class SessionLookup {
  readonly #chain: Chain
  readonly #follower: Follower
  readonly #found = new LRUCache<bigint, Promise<SessionRecord | undefined>>({ max: 10_000, ttl: 60_000 })
  /** Reads of older sessions that turned out closed, or another operator's. */
  readonly #wastedReads = new Allowance(300, 60_000)
  readonly #operator: Address
  #countPauseMs = countPauseMs.shortest
  #count = 0n
  #countedAt = 0
  #lowestWanted = maxUint256
  #nextCount: Promise<void> | undefined

  constructor(chain: Chain, follower: Follower, operator: Address) {
    this.#operator = operator
    this.#chain = chain
    this.#follower = follower
  }

  /**
   * Rejects when the chain can't be reached, and with an `RpcError` when it must not be asked now.
   *
   * @param missing The store's record of a session that a reorg removed, whose voucher may still be good.
   */
  async find(id: bigint, missing?: SessionRecord): Promise<SessionRecord | undefined> {
    if (id > this.#count) await this.#recount(id)
    if (id === 0n || id > this.#count) return undefined
    const record = await (this.#found.get(id) ?? this.#read(id))
    return record && missing ? reconcile(missing, record.session, record.seenAtBlock) : record
  }

  /** Spares a session's first call its reads of the chain. */
  learn(session: Session): void {
    if (session.id > this.#count) this.#count = session.id
    if (!this.#found.has(session.id))
      this.#found.set(session.id, Promise.resolve(firstRecord(session, this.#follower.head)))
  }

  forget(id: bigint): void {
    this.#found.delete(id)
  }

  forgetAll(): void {
    this.#found.clear()
    this.#count = 0n
  }

  #read(id: bigint): Promise<SessionRecord | undefined> {
    const isOld = id <= this.#count - recentSessions
    if (isOld && !this.#wastedReads.take('')) {
      throw new RpcError(codes.busy, 'too many unknown sessions were asked for; try again shortly')
    }
    const reading = Sessions.get(this.#chain, id).then(
      (session) => session && firstRecord(session, this.#follower.head),
    )
    this.#found.set(id, reading)
    const forget = (): void => this.forget(id)
    reading.then((record) => {
      if (!record) return forget()
      const { operator, status } = record.session
      if (operator === this.#operator && status === 'open') return isOld && this.#wastedReads.giveBack('')
      // Only a reorg can make it of use, and that empties the cache.
      if (this.#found.peek(id) === reading) this.#found.set(id, Promise.resolve(record), { ttl: 0 })
    }, forget)
    return reading
  }

  /** Shares a read that has not begun yet, so that it sees a session opened just before this call. */
  #recount(id: bigint): Promise<void> {
    if (id < this.#lowestWanted) this.#lowestWanted = id
    if (this.#nextCount) return this.#nextCount
    const wait = this.#countedAt + this.#countPauseMs - Date.now()
    if (wait < -countPauseMs.longest) this.#countPauseMs = countPauseMs.shortest
    this.#nextCount = setTimeout(Math.max(0, wait)).then(async () => {
      this.#nextCount = undefined
      this.#countedAt = Date.now()
      this.#countPauseMs = Math.min(countPauseMs.longest, 2 * this.#countPauseMs)
      const wanted = this.#lowestWanted
      this.#lowestWanted = maxUint256
      const count = await Sessions.count(this.#chain, await this.#follower.glimpse())
      if (count >= wanted) this.#countPauseMs = countPauseMs.shortest
      if (count > this.#count) this.#count = count
    })
    return this.#nextCount
  }
}
