import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { writePrivate } from './home.ts'

const format = 1

/** A log is rewritten once it has grown by this much, or by its own first size if that is more. */
const slack = 4 * 1024 * 1024

type Entry<Value> =
  | { format: number; entries: [string, Value][] }
  | { seq: number; by: string; key: string; value?: Value }
  | { sealed: true }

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
  let entries = new Map<string, Value>()
  let log: { fd: number; generation: number; offset: number; seq: number; limit: number } | undefined
  let accepted = 0

  function generations(): number[] {
    return fs
      .readdirSync(folder)
      .flatMap((name) => (/^\d+\.log$/.test(name) ? [Number.parseInt(name, 10)] : []))
  }

  function start(generation: number): void {
    writePrivate(pathOf(generation), `${JSON.stringify({ format, entries: [...entries] })}\n`, 'keep')
  }

  function open(): NonNullable<typeof log> {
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

  function catchUp(): NonNullable<typeof log> {
    log ??= open()
    const current = log
    const bytes = unread(current.fd, current.offset)
    const end = bytes.lastIndexOf('\n') + 1
    for (const line of bytes.toString('utf8', 0, end).split('\n')) {
      const entry = parseLine<Value>(line)
      if (!entry) continue
      if ('format' in entry) {
        if (entry.format > format)
          throw new JournalError(folder, `has format ${entry.format}; update Farebox`)
        entries = new Map(entry.entries)
        current.seq = 0
        current.limit = line.length + Math.max(slack, line.length)
      } else if (current.seq < 0 || ('seq' in entry && entry.seq > current.seq + 1)) {
        throw damaged(folder)
      } else if ('sealed' in entry) {
        start(current.generation + 1)
        close()
        return catchUp()
      } else if (entry.seq === current.seq + 1) {
        current.seq++
        if (entry.by === writer) accepted++
        if (entry.value === undefined) entries.delete(entry.key)
        else entries.set(entry.key, entry.value)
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

  return {
    async get(key) {
      catchUp()
      return entries.get(key)
    },
    async list(prefix) {
      catchUp()
      const found: [string, Value][] = []
      for (const entry of entries) if (entry[0].startsWith(prefix)) found.push(entry)
      return found
    },
    async update(key, change) {
      for (let current = catchUp(); ; ) {
        const before = entries.get(key)
        const value = change(before)
        if (value === before) return value
        const acceptedBefore = accepted
        const isFull = current.offset > current.limit
        append(current.fd, isFull ? { sealed: true } : { seq: current.seq + 1, by: writer, key, value })
        current = catchUp()
        if (accepted > acceptedBefore) return value
      }
    },
    async flush() {
      fs.fdatasyncSync(catchUp().fd)
    },
    close,
  }
}

function parseLine<Value>(line: string): Entry<Value> | undefined {
  if (!line.startsWith('{')) return undefined
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}

function damaged(folder: string): JournalError {
  return new JournalError(
    folder,
    'is damaged, so nothing more will be paid from it. Move the folder away to start afresh, ' +
      "and close the sessions that it held on the market's Budgets page",
  )
}

export class JournalError extends Error {
  override readonly name = 'JournalError'

  constructor(folder: string, problem: string) {
    super(`The journal in ${folder} ${problem}.`)
  }
}
