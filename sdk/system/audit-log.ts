import { createReadStream } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type * as AuditRecord from '../protocol/AuditRecord.ts'
import { attempt } from '../protocol/Crypto.ts'
import { day, filesIn, Series } from './audit-files.ts'

export interface AuditLimits {
  maxBytes?: number
  maxAgeDays?: number
}

export interface AuditLog extends AuditRecord.Sink {
  /** Writes what is waiting. Call it before reading the log. */
  flush(): void
  close(): void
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
        const record: AuditRecord.AuditRecord | undefined = line ? attempt(() => JSON.parse(line)) : undefined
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
