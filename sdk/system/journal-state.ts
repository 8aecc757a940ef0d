import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { readText, writePrivate } from './home.ts'

/** A value as the log has it. A long one lies in a file of its own, so that nobody reads it unasked. */
export interface Stored<Value> {
  value?: Value
  file?: string
}

const longestInLog = 8192
/** A younger file may be one whose writer is about to name it in the log. */
const strayAge = 3_600_000

/** What a file journal's log has come to. */
export class JournalState<Value> {
  /** By the part of the key up to its last slash, so that listing one kind does not pass over all the others. */
  readonly #kinds = new Map<string, Map<string, Stored<Value>>>()
  readonly #folder: string

  constructor(journalFolder: string) {
    this.#folder = join(journalFolder, 'values')
  }

  get(key: string): Stored<Value> | undefined {
    return this.#kinds.get(kindOf(key))?.get(key)
  }

  set(key: string, { value, file }: Stored<Value>): void {
    const kind = kindOf(key)
    const entries = this.#kinds.get(kind) ?? new Map()
    if (value === undefined && !file) entries.delete(key)
    else entries.set(key, { value, file })
    if (entries.size > 0) this.#kinds.set(kind, entries)
    else this.#kinds.delete(kind)
  }

  forEach(prefix: string, visit: (stored: Stored<Value>, key: string) => void): void {
    for (const [kind, entries] of this.#kinds) {
      if (kind.startsWith(prefix)) entries.forEach(visit)
      else if (prefix.startsWith(kind))
        for (const [key, stored] of entries) if (key.startsWith(prefix)) visit(stored, key)
    }
  }

  /** Gives `undefined` for a file that another process has removed since. */
  load({ value, file }: Stored<Value> = {}): Value | undefined {
    const text = file && readText(join(this.#folder, file))
    return text ? JSON.parse(text) : value
  }

  store(value: Value | undefined): Stored<Value> {
    const text = JSON.stringify(value) ?? ''
    if (text.length <= longestInLog) return { value }
    const file = `${randomUUID()}.json`
    writePrivate(join(this.#folder, file), text, 'replace')
    return { file }
  }

  discard({ file }: Stored<Value> = {}): void {
    if (file) fs.rmSync(join(this.#folder, file), { force: true })
  }

  /** Removes the files that processes left when they died. */
  sweep(): void {
    const strays = new Set(fs.existsSync(this.#folder) ? fs.readdirSync(this.#folder) : [])
    this.forEach('', ({ file }) => file && strays.delete(file))
    for (const file of strays) {
      const stats = fs.statSync(join(this.#folder, file), { throwIfNoEntry: false })
      if (stats && stats.mtimeMs < Date.now() - strayAge) this.discard({ file })
    }
  }
}

function kindOf(key: string): string {
  return key.slice(0, key.lastIndexOf('/') + 1)
}
