import { setTimeout } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import type { SessionRecord } from '../store/voucher-store.ts'
import type { Follower } from './follower.ts'
import { firstRecord, reconcile } from './reconcile.ts'

/** However many unknown ids arrive, the session count is read at most this often. */
const countEveryMs = 50

/** Finds, on the chain, sessions that the store has no record of. */
export class SessionLookup {
  readonly #chain: Chain
  readonly #follower: Follower
  readonly #found = new LRUCache<bigint, Promise<SessionRecord | undefined>>({ max: 10_000, ttl: 60_000 })
  #count = 0n
  #countedAt = 0
  #nextCount: Promise<void> | undefined

  constructor(chain: Chain, follower: Follower) {
    this.#chain = chain
    this.#follower = follower
  }

  /**
   * Rejects when the chain can't be reached.
   *
   * @param missing The store's record of a session that a reorg removed, whose voucher may still be good.
   */
  async find(id: bigint, missing?: SessionRecord): Promise<SessionRecord | undefined> {
    if (id > this.#count) await this.#recount()
    if (id === 0n || id > this.#count) return undefined
    const record = await (this.#found.get(id) ?? this.#read(id))
    return record && missing ? reconcile(missing, record.session, record.seenAtBlock) : record
  }

  forget(id: bigint): void {
    this.#found.delete(id)
  }

  forgetAll(): void {
    this.#found.clear()
    this.#count = 0n
  }

  #read(id: bigint): Promise<SessionRecord | undefined> {
    const reading = Sessions.get(this.#chain, id).then(
      (session) => session && firstRecord(session, this.#follower.head),
    )
    this.#found.set(id, reading)
    const forget = (): void => this.forget(id)
    reading.then((record) => record ?? forget(), forget)
    return reading
  }

  /** Shares a read that has not begun yet, so that it sees a session opened just before this call. */
  #recount(): Promise<void> {
    this.#nextCount ??= setTimeout(Math.max(0, this.#countedAt + countEveryMs - Date.now())).then(
      async () => {
        this.#nextCount = undefined
        this.#countedAt = Date.now()
        const count = await Sessions.count(this.#chain, await this.#follower.glimpse())
        if (count > this.#count) this.#count = count
      },
    )
    return this.#nextCount
  }
}
