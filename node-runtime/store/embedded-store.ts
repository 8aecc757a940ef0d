import { setImmediate } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type * as Sender from '../../sdk/chain/Sender.ts'
import type { Database } from './database.ts'
import { embeddedReservations } from './embedded-reservations.ts'
import { decodeRecord, encodeProgress, encodeTerms, type Progress, type Terms } from './stored-record.ts'
import { Turns } from './turns.ts'
import { type Cursor, isHeld, type SessionRecord, type Turn, type VoucherStore } from './voucher-store.ts'

/** Reading a record back costs a few microseconds, and keeping one a kilobyte, so only the busiest are kept. */
const mostCached = 4096

/** A `VoucherStore` in the node's own folder, for one process. */
export function embeddedVoucherStore(database: Database): VoucherStore {
  // A session's terms seldom change, so they stay out of the write that every call makes.
  const terms = database.table<Terms>('terms')
  const progress = database.table<Progress>('progress')
  const responses = database.texts('responses')
  const cursors = database.table<Cursor>('cursor')
  const entries = database.table<Sender.Entry>('transactions')
  const cache = new LRUCache<bigint, SessionRecord>({ max: mostCached })
  /** The served total of each held session. It is filled, and kept up, once somebody asks. */
  const held = new Map<bigint, bigint>()
  let counting: Promise<void> | undefined
  const turns = new Turns<bigint | 'transactions'>()

  function load(key: string, stored = progress.get(key)): SessionRecord | undefined {
    const session = stored && terms.get(key)
    return session && decodeRecord(session, stored)
  }

  function read(sessionId: bigint): SessionRecord | undefined {
    const cached = cache.get(sessionId)
    if (cached) return cached
    const record = load(sessionId.toString())
    if (record) cache.set(sessionId, record)
    return record
  }

  async function* everyProgress(): AsyncGenerator<[string, Progress]> {
    let seen = 0
    for (const entry of progress.entries()) {
      yield entry
      if (++seen % 256 === 0) await setImmediate()
    }
  }

  function count(id: bigint, record: Pick<SessionRecord, 'state' | 'served'> | undefined): void {
    if (record && isHeld(record)) held.set(id, record.served)
    else held.delete(id)
  }

  async function countAll(): Promise<void> {
    for await (const [key, [state, served]] of everyProgress())
      count(BigInt(key), { state, served: BigInt(served) })
  }

  class EmbeddedTurn implements Turn {
    record: SessionRecord | undefined
    readonly #id: bigint
    readonly #key: string

    constructor(sessionId: bigint) {
      this.record = read(sessionId)
      this.#id = sessionId
      this.#key = sessionId.toString()
    }

    async response(): Promise<string | undefined> {
      return responses.get(this.#key)
    }

    async write(record: SessionRecord, response?: string | null): Promise<void> {
      // These share one sync and one promise, so waiting for the last is waiting for all.
      if (record.session !== this.record?.session) void terms.put(this.#key, encodeTerms(record.session))
      if (response) void responses.put(this.#key, response)
      else if (response === null && this.record?.lastCall) void responses.remove(this.#key)
      await progress.put(this.#key, encodeProgress(record))
      this.record = record
      cache.set(this.#id, record)
      if (counting) count(this.#id, record)
    }

    async remove(): Promise<void> {
      await Promise.all([terms, progress, responses].map((table) => table.remove(this.#key)))
      this.record = undefined
      cache.delete(this.#id)
      held.delete(this.#id)
    }
  }

  let queue = [...entries.entries()].map(([, entry]) => entry)
  const without = (nonce: number): Sender.Entry[] => queue.filter((entry) => entry.nonce !== nonce)

  return {
    read: async (sessionId) => read(sessionId),
    turn: (sessionId, work, mostWaiting) =>
      turns.take(sessionId, () => work(new EmbeddedTurn(sessionId)), mostWaiting),
    async *records() {
      for await (const [key, stored] of everyProgress()) {
        const record = load(key, stored)
        if (record) yield record
      }
    },
    async holdings(most) {
      counting ??= countAll()
      await counting
      let unsettled = 0n
      for (const served of held.values()) unsettled += served
      // The contract counts sessions in 64 bits.
      const newest = BigUint64Array.from(held.keys()).sort().reverse().subarray(0, most)
      return { unsettled, sessions: Array.from(newest, (id) => ({ id, served: held.get(id) ?? 0n })) }
    },
    readCursor: async () => cursors.get('chain'),
    writeCursor: (cursor) => cursors.put('chain', cursor),
    reservations: embeddedReservations(database),
    transactions: {
      update: (work) =>
        turns.take('transactions', () =>
          work({
            entries: queue,
            async put(entry) {
              await entries.put(String(entry.nonce), entry)
              queue = [...without(entry.nonce), entry]
            },
            async remove(nonce) {
              await entries.remove(String(nonce))
              queue = without(nonce)
            },
          }),
        ),
    },
  }
}
