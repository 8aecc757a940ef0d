import { setImmediate } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type * as Sender from '../../sdk/chain/Sender.ts'
import type { Session } from '../../sdk/protocol/Session.ts'
import type { Database, Stored } from './database.ts'
import { embeddedReservations } from './embedded-reservations.ts'
import { Turns } from './turns.ts'
import type { Cursor, SessionRecord, Turn, VoucherStore } from './voucher-store.ts'

type Progress = Stored<Omit<SessionRecord, 'session'>>

/** A `VoucherStore` in the node's own folder, for one process. */
export function embeddedVoucherStore(database: Database): VoucherStore {
  // A session's terms seldom change, so they stay out of the write that every call makes.
  const terms = database.table<Stored<Session>>('terms')
  const progress = database.table<Progress>('progress')
  const responses = database.table<string>('responses')
  const cursors = database.table<Cursor>('cursor')
  const entries = database.table<Sender.Entry>('transactions')
  const cache = new LRUCache<bigint, SessionRecord>({ max: 131_072 })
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
      if (record.session !== this.record?.session) void terms.put(this.#key, encodeSession(record.session))
      if (response) void responses.put(this.#key, response)
      else if (response === null && this.record?.lastCall) void responses.remove(this.#key)
      await progress.put(this.#key, encodeProgress(record))
      this.record = record
      cache.set(this.#id, record)
    }

    async remove(): Promise<void> {
      await Promise.all([terms, progress, responses].map((table) => table.remove(this.#key)))
      this.record = undefined
      cache.delete(this.#id)
    }
  }

  let queue = [...entries.entries()].map(([, entry]) => entry)
  const without = (nonce: number): Sender.Entry[] => queue.filter((entry) => entry.nonce !== nonce)

  return {
    read: async (sessionId) => read(sessionId),
    turn: (sessionId, work, mostWaiting) =>
      turns.take(sessionId, () => work(new EmbeddedTurn(sessionId)), mostWaiting),
    async *records() {
      let count = 0
      for (const [key, stored] of progress.entries()) {
        const record = load(key, stored)
        if (record) yield record
        if (++count % 256 === 0) await setImmediate()
      }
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

export function decodeRecord(session: Stored<Session>, progress: Progress): SessionRecord {
  return { ...progress, session: decodeSession(session), served: BigInt(progress.served) }
}

export function encodeProgress(record: SessionRecord): Progress {
  const { seenAtBlock, state, served, signature, revocable, activeAt, lastCall, closeWhenIdle, txHash } =
    record
  return {
    seenAtBlock,
    state,
    served: `${served}`,
    signature,
    revocable,
    activeAt,
    lastCall,
    closeWhenIdle,
    askedBy: record.askedBy,
    txHash,
  }
}

export function encodeSession(session: Session): Stored<Session> {
  const { id, serviceId, price, deposit, spent } = session
  return {
    ...session,
    id: `${id}`,
    serviceId: `${serviceId}`,
    price: `${price}`,
    deposit: `${deposit}`,
    spent: `${spent}`,
  }
}

function decodeSession(stored: Stored<Session>): Session {
  const { id, serviceId, price, deposit, spent } = stored
  return {
    ...stored,
    id: BigInt(id),
    serviceId: BigInt(serviceId),
    price: BigInt(price),
    deposit: BigInt(deposit),
    spent: BigInt(spent),
  }
}
