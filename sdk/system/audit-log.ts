import { randomBytes } from 'node:crypto'
import {
  appendFileSync,
  createReadStream,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
} from 'node:fs'
import { basename, join } from 'node:path'
import { createInterface } from 'node:readline'
import type * as AuditRecord from '../protocol/AuditRecord.ts'
import { attempt } from '../protocol/Crypto.ts'
import * as DelegationChain from '../protocol/DelegationChain.ts'

export interface AuditLimits {
  maxBytes?: number
  maxAgeDays?: number
}

export interface AuditLog extends AuditRecord.Sink {
  /** Writes what is waiting. Call it before reading the log. */
  flush(): void
  close(): void
}

const day = 86_400_000
const filesPerCap = 16
const fileName = /^(?:calls|refusals)-(\d{15})-[0-9a-f]+\.jsonl$/

/** Oldest first, calls before refusals. */
function filesIn(folder: string, series?: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : []
  return names
    .filter((name) => fileName.test(name) && name.startsWith(series ?? ''))
    .sort()
    .map((name) => join(folder, name))
}

interface File {
  path: string
  startedAt: number
  bytes: number
  /** Lines that are not written yet. */
  waiting: string
  /** The line of each delegation that the file's calls are under, by id. */
  grants: Map<string, string>
  created: boolean
}

/** Files that only this process appends to, so several processes share a folder with no lock. */
class Series {
  #file: File | undefined

  constructor(
    private readonly folder: string,
    private readonly name: string,
    private readonly maxBytes: number,
    private readonly maxAge: number,
  ) {}

  add(record: AuditRecord.AuditRecord, chain?: DelegationChain.DelegationChain): void {
    const file = this.#current()
    let text = `${JSON.stringify(record)}\n`
    if (chain && !file.grants.has(chain.leaf.id)) {
      const grant = `${JSON.stringify({ v: 1, type: 'grant', ...DelegationChain.toWire(chain) })}\n`
      file.grants.set(chain.leaf.id, grant)
      text = grant + text
    }
    file.waiting += text
    file.bytes += Buffer.byteLength(text)
  }

  /** Starts a new file when the last is full or old. A file's age is that of its first record. */
  #current(): File {
    const [now, last] = [Date.now(), this.#file]
    const isYoung = last && now - last.startedAt < Math.min(day, this.maxAge / filesPerCap)
    if (isYoung && last.bytes < this.maxBytes / filesPerCap) return last
    this.flush()
    const startedAt = Math.max(now, (last?.startedAt ?? 0) + 1)
    const name = `${this.name}-${String(startedAt).padStart(15, '0')}-${randomBytes(4).toString('hex')}.jsonl`
    this.#file = {
      path: join(this.folder, name),
      startedAt,
      bytes: 0,
      waiting: '',
      grants: new Map(),
      created: false,
    }
    return this.#file
  }

  flush(): void {
    const file = this.#file
    if (!file?.waiting) return
    // If the write fails, the file may end in half a line, so the next record starts another.
    this.#file = undefined
    const isNew = !existsSync(file.path)
    if (isNew) mkdirSync(this.folder, { recursive: true, mode: 0o700 })
    const lostGrants = isNew && file.created ? [...file.grants.values()].join('') : ''
    appendFileSync(file.path, lostGrants + file.waiting, { mode: 0o600 })
    this.#file = Object.assign(file, { waiting: '', created: true })
    if (isNew) this.trim()
  }

  /** Keeps the newest files that fit, leaving room for the one being written. */
  trim(): void {
    let bytes = this.maxBytes / filesPerCap
    for (const path of filesIn(this.folder, this.name).reverse()) {
      const isCurrent = path === this.#file?.path
      if (!isCurrent) bytes += statSync(path, { throwIfNoEntry: false })?.size ?? 0
      const isOld = Date.now() - Number(fileName.exec(basename(path))?.[1]) > this.maxAge
      if (isOld || (bytes > this.maxBytes && !isCurrent)) rmSync(path, { force: true })
    }
  }
}

/**
 * A private folder of JSON Lines, capped in bytes and age. Refusals have a cap of their own, so that a
 * stranger's junk cannot push calls out. Records are written within a tick, but not synced.
 */
export function openAuditLog(
  folder: string,
  onError: (error: unknown) => void,
  { maxBytes = 1024 ** 3, maxAgeDays = 90 }: AuditLimits = {},
): AuditLog {
  const calls = new Series(folder, 'calls', maxBytes * 0.9, maxAgeDays * day)
  const refusals = new Series(folder, 'refusals', maxBytes * 0.1, maxAgeDays * day)
  let scheduled = false

  function reporting(act: () => void): void {
    try {
      act()
    } catch (error) {
      onError(error)
    }
  }

  function flush(): void {
    scheduled = false
    for (const series of [calls, refusals]) reporting(() => series.flush())
  }

  function add(act: () => void): void {
    reporting(act)
    if (!scheduled) setImmediate(flush)
    scheduled = true
  }

  function trim(): void {
    for (const series of [calls, refusals]) reporting(() => series.trim())
  }

  trim()
  const trimming = setInterval(trim, 3_600_000).unref()
  return {
    flush,
    close() {
      clearInterval(trimming)
      flush()
    },
    call: (chain, record) => add(() => calls.add(record, chain)),
    refusal: (record) => add(() => refusals.add(record)),
  }
}

export function auditFolderIn(home: string): string {
  return join(home, 'audit')
}

/** The log of this machine's own calls. What is waiting is written at exit. */
export function openHomeAuditLog(home: string): AuditLog {
  const log = openAuditLog(auditFolderIn(home), (error) =>
    console.error(`farebox: the audit log could not be written: ${error}`),
  )
  process.once('exit', log.flush)
  return log
}

/** Every whole record in a log's folder. A line that a crash or a busy writer left unfinished is skipped. */
export async function* readAuditLog(folder: string): AsyncGenerator<AuditRecord.AuditRecord> {
  for (const path of filesIn(folder)) {
    const input = createReadStream(path)
    try {
      for await (const line of createInterface({ input, crlfDelay: Infinity })) {
        const record: AuditRecord.AuditRecord | undefined = attempt(() => JSON.parse(line))
        if (record && record.v !== 1)
          throw new Error(`${path} is of format ${record.v}; this Farebox reads 1.`)
        if (record) yield record
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
    } finally {
      input.destroy()
    }
  }
}

/** JSON Lines, in pieces large enough to write efficiently. */
export async function* toJsonLines(records: AsyncIterable<unknown>): AsyncGenerator<string> {
  let text = ''
  for await (const record of records) {
    text += `${JSON.stringify(record)}\n`
    if (text.length < 65_536) continue
    yield text
    text = ''
  }
  if (text) yield text
}
