import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { openSnapshot, type Snapshot, StoreError } from './snapshot.ts'
import { epochBytes, WriteAheadLog } from './write-ahead-log.ts'

/** JSON values under string keys of up to 1,000 bytes. */
export interface Table<T> {
  /** Sees a write as soon as it is made, before it is durable. */
  get(key: string): T | undefined
  /** Resolves when durable. All writes made in one tick, to any table, land together or not at all. */
  put(key: string, value: T): Promise<void>
  remove(key: string): Promise<void>
  /** In key order, from `start` up to but not including `end`. */
  entries(range?: { start?: string; end?: string }): Iterable<[string, T]>
}

/** A record with its `bigint`s as decimal strings, which JSON can hold. */
export type Stored<T> = { [Key in keyof T]: T[Key] extends bigint ? string : T[Key] }

/** The node's embedded database. One process owns it, so a `get` and a `put` in one tick are atomic. */
export interface Database {
  table<T>(name: string): Table<T>
  /** Resolves, with the cause, if a write fails. What is on disk is then unknown, so all later writes fail. */
  readonly broken: Promise<Error>
  close(): Promise<void>
}

/** A key's JSON, or the empty string when it was removed. */
type Changes = Map<string, string>

/** Writes go to a log, many to a sync, and move to the LMDB snapshot when the log is full. */
export async function openDatabase(folder: string): Promise<Database> {
  const snapshot = await openSnapshot(folder)
  try {
    const { log, payloads } = WriteAheadLog.open(join(folder, 'log'), snapshot.epoch)
    const database = new LoggedDatabase(snapshot, log, new Map(payloads.flatMap(decode)))
    await database.checkpoint()
    return database
  } catch (cause) {
    await snapshot.close()
    throw StoreError.unreadable(folder, cause)
  }
}

/** JSON text holds no raw line break, so a change is two lines. */
function decode(payload: string): [string, string][] {
  const lines = payload.split('\n')
  return Array.from({ length: lines.length >> 1 }, (_, i) => [
    JSON.parse(lines[2 * i] ?? ''),
    lines[2 * i + 1] ?? '',
  ])
}

class LoggedDatabase implements Database {
  readonly broken: Promise<Error>
  readonly #snapshot: Snapshot
  readonly #log: WriteAheadLog
  /** Everything that the snapshot lacks. */
  readonly #changes: Changes
  #payload = ''
  #writes = 0
  /** The sync that a write made now will share. */
  #next: Promise<void> | undefined
  #last: Promise<void> = Promise.resolve()
  #failure: Error | undefined
  #reportFailure: (error: Error) => void = () => {}

  constructor(snapshot: Snapshot, log: WriteAheadLog, changes: Changes) {
    this.#snapshot = snapshot
    this.#log = log
    this.#changes = changes
    this.broken = new Promise((resolve) => {
      this.#reportFailure = resolve
    })
  }

  table<T>(name: string): Table<T> {
    const prefix = `${name}/`
    const get = (key: string): T | undefined => {
      const json = this.#changes.get(prefix + key) ?? this.#snapshot.get(prefix + key)
      return json ? JSON.parse(json) : undefined
    }
    const keys = (start: string, end: string): string[] => {
      const changed = [...this.#changes.keys()].filter((key) => key >= start && key < end)
      return [...new Set([...this.#snapshot.keys(start, end), ...changed])].sort()
    }
    return {
      get,
      put: (key, value) => this.#write(prefix + key, JSON.stringify(value)),
      remove: (key) => this.#write(prefix + key, ''),
      *entries({ start = '', end = '\uffff' } = {}) {
        for (const fullKey of keys(prefix + start, prefix + end)) {
          const key = fullKey.slice(prefix.length)
          const value = get(key)
          if (value !== undefined) yield [key, value]
        }
      },
    }
  }

  #write(key: string, json: string): Promise<void> {
    if (this.#failure) throw this.#failure
    // LMDB would refuse it only at the next checkpoint, and at every start after that.
    if (key.length > 333 && Buffer.byteLength(key) > 1000) throw new RangeError('The key is too long.')
    this.#changes.set(key, json)
    this.#payload += `${JSON.stringify(key)}\n${json}\n`
    this.#writes++
    if (!this.#next) {
      this.#next = this.#last
        .then(() => new Promise(setImmediate))
        .then(() => this.#sync())
        .catch((cause: Error) => {
          this.#failure ??= new StoreError(`The store could not be written: ${cause.message}`, { cause })
          this.#reportFailure(this.#failure)
          throw this.#failure
        })
      this.#last = this.#next.catch(() => {})
    }
    return this.#next
  }

  #sync(): Promise<void> {
    if (this.#failure) throw this.#failure
    const [payload, isLoneCall] = [this.#payload, this.#writes <= 4]
    this.#payload = ''
    this.#writes = 0
    this.#next = undefined
    return this.#log.hasRoomFor(payload.length) ? this.#log.append(payload, isLoneCall) : this.checkpoint()
  }

  async checkpoint(): Promise<void> {
    const moving = [...this.#changes]
    const epoch = randomBytes(epochBytes)
    await this.#snapshot.commit(moving, epoch)
    this.#log.restart(epoch)
    for (const [key, json] of moving) if (this.#changes.get(key) === json) this.#changes.delete(key)
  }

  async close(): Promise<void> {
    while (this.#next && !this.#failure) await this.#last
    await this.#last
    this.#failure ??= new StoreError('The store is closed.')
    this.#log.close()
    await this.#snapshot.close()
  }
}
