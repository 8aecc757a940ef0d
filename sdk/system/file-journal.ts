import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { attempt } from '../protocol/Crypto.ts'
import { writePrivate } from './home.ts'
import { JournalState, type Stored } from './journal-state.ts'

const format = 1

/** A log is rewritten once it has grown by this much, or by its own first size if that is more. */
const slack = 4 * 1024 * 1024
const [newline, brace] = [0x0a, 0x7b]

type Entry<Value> =
  /** `bytes` of changes follow, which bring an empty journal to where the last log ended. */
  | { format: number; bytes: number }
  | ({ seq: number; by?: string; key: string } & Stored<Value>)
  | { sealed: true }

interface Log {
  fd: number
  generation: number
  offset: number
  seq: number
  limit: number
}

export interface FileJournal<Value> {
  get(key: string): Promise<Value | undefined>
  list(prefix: string): Promise<[string, Value][]>
  update(key: string, change: (value: Value | undefined) => Value | undefined): Promise<Value | undefined>
  flush(): Promise<void>
  close(): void
}

/**
 * A journal that the processes of one machine share with no lock, so that none can die holding one.
 *
 * Each change is a line appended to a log, numbered one past the last that its writer read. The operating
 * system orders appends: the first line with a number counts, and the writer of any other tries again.
 * A sealed log takes no more changes, and whoever finds it so starts the next from its final state.
 * Network file systems don't order appends.
 */
export function fileJournal<Value>(folder: string): FileJournal<Value> {
  const writer = randomBytes(6).toString('base64url')
  const chunk = Buffer.allocUnsafe(64 * 1024)
  const pathOf = (generation: number): string => join(folder, `${generation}.log`)
  let state = new JournalState<Value>(folder)
  let log: Log | undefined
  let accepted = 0

  function generations(): number[] {
    return fs
      .readdirSync(folder)
      .flatMap((name) => (/^\d+\.log$/.test(name) ? [Number.parseInt(name, 10)] : []))
  }

  function start(generation: number): void {
    const lines: Buffer[] = []
    const toLine = (entry: Entry<Value>): Buffer => Buffer.from(`${JSON.stringify(entry)}\n`)
    state.forEach('', (stored, key) => lines.push(toLine({ seq: lines.length + 1, key, ...stored })))
    const changes = Buffer.concat(lines)
    writePrivate(
      pathOf(generation),
      Buffer.concat([toLine({ format, bytes: changes.length }), changes]),
      'keep',
    )
  }

  function open(): Log {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
    for (;;) {
      const found = generations()
      const generation = Math.max(0, ...found)
      if (generation === 0) {
        start(1)
        continue
      }
      try {
        const fd = fs.openSync(pathOf(generation), fs.constants.O_RDWR | fs.constants.O_APPEND)
        // A slow process can bring back a log that was sealed and removed. Only the highest is real.
        if (Math.max(...generations()) > generation) {
          fs.closeSync(fd)
          continue
        }
        for (const old of found) if (old < generation) fs.rmSync(pathOf(old), { force: true })
        return { fd, generation, offset: 0, seq: -1, limit: slack }
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
      }
    }
  }

  function unread(fd: number, offset: number): Buffer {
    const length = fs.readSync(fd, chunk, 0, chunk.length, offset)
    if (length < chunk.length) return chunk.subarray(0, length)
    const all = Buffer.allocUnsafe(fs.fstatSync(fd).size - offset)
    return all.subarray(0, fs.readSync(fd, all, 0, all.length, offset))
  }

  function catchUp(): Log {
    log ??= open()
    const current = log
    const bytes = unread(current.fd, current.offset)
    const end = bytes.lastIndexOf(newline) + 1
    for (let at = 0, next = 0; at < end; at = next) {
      next = bytes.indexOf(newline, at) + 1
      const entry = parseLine<Value>(bytes, at, next)
      if (!entry) continue
      if ('format' in entry) {
        if (entry.format > format)
          throw new JournalError(folder, `has format ${entry.format}; update Farebox`)
        if (!(next + entry.bytes <= end)) throw damaged(folder)
        state = new JournalState(folder)
        current.seq = 0
        current.limit = entry.bytes + Math.max(slack, entry.bytes)
      } else if (current.seq < 0 || ('seq' in entry && entry.seq > current.seq + 1)) {
        throw damaged(folder)
      } else if ('sealed' in entry) {
        start(current.generation + 1)
        close()
        return catchUp()
      } else if (entry.seq === current.seq + 1) {
        current.seq++
        if (entry.by === writer) accepted++
        state.set(entry.key, entry)
      }
    }
    if (current.seq < 0) throw damaged(folder)
    current.offset += end
    return current
  }

  /** The leading line break ends whatever a crash or a full disk left half written. */
  function append(fd: number, entry: Entry<Value>): void {
    fs.writeSync(fd, `\n${JSON.stringify(entry)}\n`)
  }

  function close(): void {
    if (log) fs.closeSync(log.fd)
    log = undefined
  }

  /** A value's file is missing when another process has just changed the value. */
  function read(key: string): Value | undefined {
    for (;;) {
      const stored = state.get(key)
      const value = state.load(stored)
      if (!stored || value !== undefined) return value
      catchUp()
      if (state.get(key)?.file === stored.file) return undefined
    }
  }

  /** Fails if another process has made any change since the log was last read. */
  function tryChange(key: string, value: Value | undefined): boolean {
    const { fd, seq, offset, limit } = log as Log
    if (offset > limit) {
      append(fd, { sealed: true })
      catchUp()
      state.sweep()
      return false
    }
    const [acceptedBefore, replaced, stored] = [accepted, state.get(key), state.store(value)]
    append(fd, { seq: seq + 1, by: writer, key, ...stored })
    catchUp()
    const isAccepted = accepted > acceptedBefore
    state.discard(isAccepted ? replaced : stored)
    return isAccepted
  }

  return {
    async get(key) {
      catchUp()
      return read(key)
    },
    async list(prefix) {
      catchUp()
      const found: [string, Value][] = []
      state.forEach(prefix, (stored, key) => {
        const value = stored.file ? read(key) : stored.value
        if (value !== undefined) found.push([key, value])
      })
      return found
    },
    async update(key, change) {
      for (catchUp(); ; ) {
        const before = read(key)
        const value = change(before)
        if (value === before || tryChange(key, value)) return value
      }
    },
    async flush() {
      fs.fdatasyncSync(catchUp().fd)
    },
    close,
  }
}

function parseLine<Value>(bytes: Buffer, start: number, end: number): Entry<Value> | undefined {
  return bytes[start] === brace ? attempt(() => JSON.parse(bytes.toString('utf8', start, end))) : undefined
}

function damaged(folder: string): JournalError {
  return new JournalError(
    folder,
    'is damaged, so nothing more will be paid from it. Move the folder away to start afresh, ' +
      "and close the sessions that it held on the market's Budgets page",
  )
}

class JournalError extends Error {
  override readonly name = 'JournalError'

  constructor(folder: string, problem: string) {
    super(`The journal in ${folder} ${problem}.`)
  }
}
