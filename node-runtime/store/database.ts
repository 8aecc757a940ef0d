import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { openSnapshot, type Snapshot, StoreError } from './snapshot.ts'
import { epochBytes, type Position, WriteAheadLog } from './write-ahead-log.ts'

interface Range {
  start?: string
  end?: string
}

/** JSON values under string keys of up to 1,000 bytes. */
export interface Table<T> {
  /** Sees a write as soon as it is made, before it is durable. */
  get(key: string): T | undefined
  /** Resolves when durable. All writes made in one tick, to any table, land together or not at all. */
  put(key: string, value: T): Promise<void>
  remove(key: string): Promise<void>
  /** In key order, from `start` up to but not including `end`. */
  keys(range?: Range): string[]
  entries(range?: Range): Iterable<[string, T]>
}

/** A record with its `bigint`s as decimal strings, which JSON can hold. */
export type Stored<T> = { [Key in keyof T]: T[Key] extends bigint ? string : T[Key] }

/** The node's embedded database. One process owns it, so a `get` and a `put` in one tick are atomic. */
export interface Database {
  table<T>(name: string): Table<T>
  /** For large strings, which JSON would escape once more. None may be empty, or hold a lone surrogate. */
  texts(name: string): Table<string>
  /** Resolves, with the cause, if a write fails. What is on disk is then unknown, so all later writes fail. */
  readonly broken: Promise<Error>
  close(): Promise<void>
}

/** A key's text, or the empty string when it was removed. */
type Changes = Map<string, string>

interface Codec<T> {
  parse(text: string): T
  stringify(value: T): string
}

/** More changed keys than this would hold up every call for long, were they all left to the checkpoint. */
const manyChanges = 1000
/** A sync that is this quick costs less than a trip to another thread and back. */
const quickSyncMs = 1

/** Writes go to a log, many to a sync, and move to the LMDB snapshot when the log is full. */
export async function openDatabase(folder: string): Promise<Database> {
  const snapshot = await openSnapshot(folder)
  try {
    const { log, payloads } = WriteAheadLog.open(join(folder, 'log'), snapshot.position)
    const database = new LoggedDatabase(snapshot, log, new Map(payloads.flatMap(decode)))
    await database.checkpoint()
    return database
  } catch (cause) {
    await snapshot.close()
    throw StoreError.unreadable(folder, cause)
  }
}

function encode(key: string, text: string): string {
  return `${text.length} ${JSON.stringify(key)}\n${text}`
}

function decode(payload: string): [string, string][] {
  const changes: [string, string][] = []
  for (let at = 0; at < payload.length; ) {
    const [space, start] = [payload.indexOf(' ', at), payload.indexOf('\n', at) + 1]
    const end = start + Number(payload.slice(at, space))
    changes.push([JSON.parse(payload.slice(space, start)), payload.slice(start, end)])
    at = end
  }
  return changes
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
  /** The move of changes to the snapshot that runs beside this pass over the log. */
  #earlyMove: Promise<void> | undefined
  #hasMovedEarly = false
  #syncMs = 0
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
    return this.#table<T>(name, JSON)
  }

  texts(name: string): Table<string> {
    return this.#table(name, { parse: String, stringify: String })
  }

  #table<T>(name: string, { parse, stringify }: Codec<T>): Table<T> {
    const prefix = `${name}/`
    const get = (key: string): T | undefined => {
      const text = this.#changes.get(prefix + key) ?? this.#snapshot.get(prefix + key)
      return text ? parse(text) : undefined
    }
    const keys = ({ start = '', end = '\uffff' }: Range = {}): string[] => {
      const [first, last] = [prefix + start, prefix + end]
      const unchanged = [...this.#snapshot.keys(first, last)].filter((key) => !this.#changes.has(key))
      const changed: string[] = []
      this.#changes.forEach((text, key) => {
        if (text && key >= first && key < last) changed.push(key)
      })
      return [...unchanged, ...changed].sort().map((key) => key.slice(prefix.length))
    }
    return {
      keys,
      get,
      put: (key, value) => this.#write(prefix + key, stringify(value)),
      remove: (key) => this.#write(prefix + key, ''),
      *entries(range) {
        for (const key of keys(range)) {
          const value = get(key)
          if (value !== undefined) yield [key, value]
        }
      },
    }
  }

  #write(key: string, text: string): Promise<void> {
    if (this.#failure) throw this.#failure
    // LMDB would refuse it only at the next checkpoint, and at every start after that.
    if (key.length > 333 && Buffer.byteLength(key) > 1000) throw new RangeError('The key is too long.')
    this.#changes.set(key, text)
    this.#payload += encode(key, text)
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

  async #sync(): Promise<void> {
    if (this.#failure) throw this.#failure
    const [payload, isLoneCall] = [this.#payload, this.#writes <= 4]
    this.#payload = ''
    this.#writes = 0
    this.#next = undefined
    const bytes = Buffer.byteLength(payload)
    if (this.#hasMovedEarly || !this.#log.hasRoomFor(bytes)) return this.checkpoint()

    const isMoveDue = !this.#earlyMove && this.#log.isNearlyFull && this.#changes.size > manyChanges
    // Taken before the append, so that it holds nothing that follows this frame.
    const moving = isMoveDue ? [...this.#changes] : undefined
    const started = performance.now()
    await this.#log.append(payload, bytes, isLoneCall && this.#syncMs < quickSyncMs)
    if (isLoneCall) this.#syncMs += (performance.now() - started - this.#syncMs) / 8
    if (!moving) return
    this.#earlyMove = this.#move(moving, this.#log.end).finally(() => {
      this.#hasMovedEarly = true
    })
    // The checkpoint that follows reports a failure.
    this.#earlyMove.catch(() => {})
  }

  /** Moves everything to the snapshot and starts the log over. Calls wait meanwhile. */
  async checkpoint(): Promise<void> {
    await this.#earlyMove
    const epoch = randomBytes(epochBytes)
    await this.#move([...this.#changes], { epoch, offset: 0 })
    this.#log.restart(epoch)
    this.#earlyMove = undefined
    this.#hasMovedEarly = false
  }

  async #move(changes: [string, string][], position: Position): Promise<void> {
    await this.#snapshot.commit(changes, position)
    for (const [key, text] of changes) if (this.#changes.get(key) === text) this.#changes.delete(key)
  }

  async close(): Promise<void> {
    while (this.#next && !this.#failure) await this.#last
    await this.#last
    await this.#earlyMove?.catch(() => {})
    this.#failure ??= new StoreError('The store is closed.')
    this.#log.close()
    await this.#snapshot.close()
  }
}
