import { EventEmitter, once } from 'node:events'
import pMap from 'p-map'
import type { ChainClock } from '../chain/clock.ts'
import type { Follower } from '../chain/follower.ts'
import type { Logger } from '../log.ts'
import type { Settings } from '../settings.ts'
import type { SessionRecord, Turn, VoucherStore } from '../store/voucher-store.ts'
import type { Credit } from './credit.ts'
import type { Records } from './records.ts'
import type { Asker, Redeemer } from './redeemer.ts'
import { Schedule } from './schedule.ts'

export interface SettlerParts {
  store: VoucherStore
  records: Records
  redeemer: Redeemer
  follower: Follower
  clock: ChainClock
  credit: Credit
  settings: Settings
  log: Logger
}

const lookAgainMs = 10_000

/**
 * Decides when each session closes, and when its record can go. All that it knows, it reads from the store.
 * Of the replicas that share a store, one is in office, and the others only store what they are asked.
 */
export class Settler {
  /** Resolves once every record of a store that this process owns has been seen. */
  readonly loaded: Promise<void>
  readonly #parts: SettlerParts
  readonly #schedule: Schedule
  readonly #closed = new EventEmitter().setMaxListeners(0)
  #isInOffice: boolean
  /** News was taken and could not be acted on. */
  #isBehind = false

  constructor(parts: SettlerParts) {
    this.#parts = parts
    this.#schedule = new Schedule(parts.settings, parts.clock)
    parts.records.on('change', (record) => this.watch(record))
    this.#isInOffice = !parts.store.replicas
    this.loaded = this.#isInOffice ? this.#load() : Promise.resolve()
  }

  get isInOffice(): boolean {
    return this.#isInOffice
  }

  get watched(): number {
    return this.#schedule.size
  }

  /** Call when a record is first stored, and when its state changes. */
  watch(record: SessionRecord): void {
    const { redeemer, credit } = this.#parts
    const { id } = record.session
    if (this.#isInOffice && record.state === 'closing') {
      this.#schedule.delete(id)
      redeemer.add(id, record.askedBy ?? 'timer')
    } else if (this.#isInOffice) {
      this.#schedule.set(record)
      redeemer.delete(id)
    }
    // An open session's loan is the gate's to keep, as a call may have reserved more than the record shows.
    if (record.state !== 'open') credit.follow(record)
    if (record.state === 'closed' && record.txHash) this.#closed.emit(`${id}`)
  }

  /** Stores `closing`, after which no tool starts, and queues the voucher. */
  async close(turn: Turn, record: SessionRecord, asker: Asker): Promise<void> {
    const askedBy = asker === 'timer' || record.askedBy === 'operator' ? record.askedBy : asker
    if (record.state === 'open' || (record.state === 'closing' && askedBy !== record.askedBy))
      await turn.write({ ...record, state: 'closing', askedBy })
    if (turn.record) this.watch(turn.record)
    if (asker !== 'timer') this.#parts.redeemer.wake()
  }

  /** The record once its closing transaction is known, or as it stands when the time is up. */
  async untilClosed(id: bigint, timeoutMs: number): Promise<SessionRecord | undefined> {
    const waiting = new AbortController()
    const timer = setTimeout(() => waiting.abort(), timeoutMs)
    const closed = once(this.#closed, `${id}`, { signal: waiting.signal }).catch(() => {})
    if ((await this.#parts.store.read(id))?.state === 'closing') await closed
    clearTimeout(timer)
    waiting.abort()
    return this.#parts.store.read(id)
  }

  /** Closes what has been idle or is near its expiry, and drops what is final. */
  async sweep(): Promise<void> {
    const { log, redeemer } = this.#parts
    await this.loaded
    await this.#hearNews()
    const review = (id: bigint): Promise<void> =>
      this.#review(id).catch((error: unknown) => {
        this.#schedule.postpone(id, 5000)
        log.warn(
          { err: error, sessionId: `${id}` },
          'a session could not be reviewed and will be tried again',
        )
      })
    // Not awaited: one session's long call must not hold up the others.
    void pMap(this.#schedule.takeDue(), review, { concurrency: 256 })
    redeemer.wake()
  }

  async #hearNews(): Promise<void> {
    const { store, redeemer, log } = this.#parts
    if (!store.replicas) return
    const news = await store.replicas.news()
    if (this.#isInOffice !== Boolean(news)) {
      this.#isInOffice = Boolean(news)
      log.info(news ? 'this replica now settles' : 'this replica no longer settles')
      this.#schedule.clear()
      redeemer.clear()
    }
    if (!news) return
    const isBehind = this.#isBehind
    this.#isBehind = true
    if (news === 'all' || isBehind) await this.#load()
    else
      for (const record of await Promise.all(news.map((id) => store.read(id)))) if (record) this.watch(record)
    this.#isBehind = false
  }

  async #review(id: bigint): Promise<void> {
    const { store, records, follower, clock, settings } = this.#parts
    const stored = await store.read(id)
    if (!stored) return
    if (stored.state === 'closing' || !this.#schedule.isDue(stored)) return this.watch(stored)
    const seen = stored.state === 'open' ? stored : await records.refresh(id)
    await store.turn(id, async (turn) => {
      const { record } = turn
      if (!record) return
      if (record.state !== stored.state || !this.#schedule.isDue(record)) return this.watch(record)
      if (record.state === 'open') return this.close(turn, record, 'timer')
      const isFinal =
        record.state === 'closed'
          ? follower.head - record.seenAtBlock >= settings.finalityBlocks
          : clock.now() >= record.session.expiresAt
      if (isFinal && seen?.state === record.state) await turn.remove()
      else this.#schedule.postpone(id, Math.min(lookAgainMs, settings.keepClosedSeconds * 1000))
    })
  }

  async #load(): Promise<void> {
    const { store, credit } = this.#parts
    for await (const record of store.records()) {
      this.watch(record)
      credit.follow(record)
    }
  }
}
