import { setImmediate } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type * as Sender from '../../sdk/chain/Sender.ts'
import type { Database, Table } from './database.ts'
import { embeddedReservations } from './embedded-reservations.ts'
import { decodeRecord, encodeProgress, encodeTerms, type Progress, type Terms } from './stored-record.ts'
import { Turns } from './turns.ts'
import { type Cursor, isHeld, type SessionRecord, type Turn, type VoucherStore } from './voucher-store.ts'

/** Reading a record back costs a few microseconds, and keeping one a kilobyte, so only the busiest are kept. */
const mostCached = 4096

/** Padded, so that new sessions come last. */
function keyOf(sessionId: bigint): string {
  return `${sessionId}`.padStart(10, '0')
}

/** Those of a table's keys that end in `suffix`. */
function part<T>(table: Table<T>, suffix: string): Omit<Table<T>, 'entries'> {
  return {
    get: (key) => table.get(key + suffix),
    put: (key, value) => table.put(key + suffix, value),
    remove: (key) => table.remove(key + suffix),
    keys: () => table.keys().flatMap((key) => (key.endsWith(suffix) ? key.slice(0, -suffix.length) : [])),
  }
}

/** A `VoucherStore` in the node's own folder, for one process. */
export function embeddedVoucherStore(database: Database): VoucherStore {
  // A session's three parts are neighbours, so that a call reads and changes one page of the file. Its terms
  // seldom change, so they stay out of the write that every call makes.
  const terms = part(database.table<Terms>('vouchers'), '/t')
  const progress = part(database.table<Progress>('vouchers'), '/p')
  const responses = part(database.texts('vouchers'), '/r')
  const cursors = database.table<Cursor>('cursor')
  const entries = database.table<Sender.Entry>('transactions')
  const cache = new LRUCache<bigint, SessionRecord>({ max: mostCached })
  /** The served total of each held session. It is filled, and kept up, once somebody asks. */
  const held = new Map<bigint, bigint>()
  let unsettled = 0n
  let counting: Promise<void> | undefined
  const turns = new Turns<bigint | 'transactions'>()

  function load(key: string): SessionRecord | undefined {
    const stored = progress.get(key)
    const session = stored && terms.get(key)
    return session && decodeRecord(session, stored)
  }

  function read(sessionId: bigint): SessionRecord | undefined {
    const cached = cache.get(sessionId)
    if (cached) return cached
    const record = load(keyOf(sessionId))
    if (record) cache.set(sessionId, record)
    return record
  }

  async function* everyKey(): AsyncGenerator<string> {
    let seen = 0
    for (const key of progress.keys()) {
      yield key
      if (++seen % 256 === 0) await setImmediate()
    }
  }

  function count(id: bigint, record: SessionRecord | undefined): void {
    unsettled -= held.get(id) ?? 0n
    if (!record || !isHeld(record)) return void held.delete(id)
    unsettled += record.served
    held.set(id, record.served)
  }

  async function countAll(): Promise<void> {
    for await (const key of everyKey()) count(BigInt(key), load(key))
  }

  class EmbeddedTurn implements Turn {
    record: SessionRecord | undefined
    readonly #id: bigint
    readonly #key: string

    constructor(sessionId: bigint) {
      this.record = read(sessionId)
      this.#id = sessionId
      this.#key = keyOf(sessionId)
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
      count(this.#id, undefined)
    }
  }

  let queue = [...entries.entries()].map(([, entry]) => entry)
  const without = (nonce: number): Sender.Entry[] => queue.filter((entry) => entry.nonce !== nonce)

  return {
    read: async (sessionId) => read(sessionId),
    turn: (sessionId, work, mostWaiting) =>
      turns.take(sessionId, () => work(new EmbeddedTurn(sessionId)), mostWaiting),
    async *records() {
      for await (const key of everyKey()) {
        const record = load(key)
        if (record) yield record
      }
    },
    async holdings(most) {
      counting ??= countAll()
      await counting
      // Ids are met nearly in order, which the sort is quick on.
      const newest = [...held.keys()].sort((a, b) => (a < b ? 1 : -1)).slice(0, most)
      return { unsettled, sessions: newest.map((id) => ({ id, served: held.get(id) ?? 0n })) }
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
