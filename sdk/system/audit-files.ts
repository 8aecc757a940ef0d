import { randomBytes } from 'node:crypto'
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import type * as AuditRecord from '../protocol/AuditRecord.ts'
import * as DelegationChain from '../protocol/DelegationChain.ts'

export const day = 86_400_000
const filesPerCap = 16
const fileName = /^(?:calls|refusals)-(\d{15})-[0-9a-f]+\.jsonl$/

/** Oldest first, calls before refusals. */
export function filesIn(folder: string, series?: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : []
  return names
    .filter((name) => fileName.test(name) && name.startsWith(series ?? ''))
    .sort()
    .map((name) => join(folder, name))
}

/** A file's age is that of its first record. */
function startOf(path: string): number {
  return Number(fileName.exec(basename(path))?.[1])
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0
}

function fileAt(path: string): File {
  return {
    path,
    startedAt: startOf(path),
    bytes: sizeOf(path),
    waiting: '',
    grants: new Map(),
    created: false,
  }
}

interface File {
  path: string
  startedAt: number
  bytes: number
  /** Lines that are not written yet. */
  waiting: string
  /** The line of each delegation that this process's calls in the file are under, by id. */
  grants: Map<string, string>
  created: boolean
}

/**
 * Processes append to the newest file with no lock, each its own grants before its own calls. A file for each
 * process would leave tens of thousands behind a script that runs `farebox call`.
 */
export class Series {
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

  #current(): File {
    if (this.#file && this.#hasRoom(this.#file)) return this.#file
    this.flush()
    const path = filesIn(this.folder, this.name).at(-1)
    const newest = path === undefined ? undefined : fileAt(path)
    if (newest && this.#hasRoom(newest)) this.#file = newest
    else {
      const time = String(Math.max(Date.now(), (newest?.startedAt ?? 0) + 1)).padStart(15, '0')
      this.#file = fileAt(join(this.folder, `${this.name}-${time}-${randomBytes(4).toString('hex')}.jsonl`))
    }
    return this.#file
  }

  #hasRoom({ startedAt, bytes }: File): boolean {
    const isYoung = Date.now() - startedAt < Math.min(day, this.maxAge / filesPerCap)
    return isYoung && bytes < this.maxBytes / filesPerCap
  }

  flush(): void {
    const file = this.#file
    if (!file?.waiting) return
    // If the write fails, its grants may be lost, so the next record starts afresh.
    this.#file = undefined
    const size = sizeOf(file.path)
    const isNew = size === 0
    if (isNew) mkdirSync(this.folder, { recursive: true, mode: 0o700 })
    const lostGrants = isNew && file.created ? [...file.grants.values()].join('') : ''
    // The leading line break ends whatever a crash or a full disk left half written.
    const bytes = Buffer.from(`\n${lostGrants}${file.waiting}`)
    appendFileSync(file.path, bytes, { mode: 0o600 })
    this.#file = Object.assign(file, { bytes: size + bytes.length, waiting: '', created: true })
    if (isNew) this.trim()
  }

  /** Keeps the newest files that fit, leaving room for the one being written. */
  trim(): void {
    let bytes = this.maxBytes / filesPerCap
    for (const path of filesIn(this.folder, this.name).reverse()) {
      const isCurrent = path === this.#file?.path
      if (!isCurrent) bytes += sizeOf(path)
      const isOld = Date.now() - startOf(path) > this.maxAge
      if (isOld || (bytes > this.maxBytes && !isCurrent)) rmSync(path, { force: true })
    }
  }
}
