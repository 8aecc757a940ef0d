import { randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import type * as AuditRecord from '../../../sdk/protocol/AuditRecord.ts'
import * as DelegationChain from '../../../sdk/protocol/DelegationChain.ts'
import type { AuditLimits } from '../../../sdk/system/audit-log.ts'
import type { AuditTrail } from '../storage.ts'
import type { Postgres, Query } from './connection.ts'

const writeEveryMs = 100
const trimEveryMs = 60_000
const rowCharacters = 256 * 1024
/** What may wait for a database that is away. */
const mostWaitingRows = 64

interface AuditRow {
  series: string
  at: string
  lines: string
  token: string
}

/** Gathers records into rows. Each row has the grants of its own calls, so that any may be dropped first. */
export class AuditRows {
  readonly #name: string
  readonly #open = new Map<string, AuditRow & { grants: Set<string> }>()
  readonly full: AuditRow[] = []

  constructor(name: string) {
    this.#name = name
  }

  add(record: AuditRecord.Call | AuditRecord.Refused, grant?: () => AuditRecord.Grant | undefined): void {
    const series = `${this.#name}/${record.type}`
    const row = this.#open.get(series) ?? {
      series,
      at: record.at,
      lines: '',
      token: randomUUID(),
      grants: new Set(),
    }
    this.#open.set(series, row)
    if (record.type === 'call' && !row.grants.has(record.action.delegation_id)) {
      row.grants.add(record.action.delegation_id)
      const granted = grant?.()
      if (granted) row.lines += `${JSON.stringify(granted)}\n`
    }
    row.lines += `${JSON.stringify(record)}\n`
    if (row.lines.length >= rowCharacters) this.seal()
  }

  seal(): void {
    this.full.push(...this.#open.values())
    this.#open.clear()
  }

  async write(query: Query): Promise<void> {
    for (let [row] = this.full; row; [row] = this.full) {
      await query(
        'INSERT INTO audit (series, at, lines, token) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING',
        [row.series, row.at, row.lines, row.token],
      )
      this.full.shift()
    }
  }
}

/** One trail for all replicas, capped as a folder's is. A record is written within a tenth of a second. */
export function postgresAuditTrail(
  { query }: Postgres,
  name: string,
  { maxBytes, maxAgeDays }: Required<AuditLimits>,
): AuditTrail {
  const rows = new AuditRows(name)
  const shares = { [`${name}/call`]: 0.9, [`${name}/refusal`]: 0.1 }
  let writing: Promise<void> = Promise.resolve()
  let timer: NodeJS.Timeout | undefined
  let trimmedAt = 0
  let isClosed = false

  function add(...entry: Parameters<AuditRows['add']>): void {
    if (rows.full.length < mostWaitingRows) rows.add(...entry)
    timer ??= setTimeout(flush, writeEveryMs)
  }

  function flush(): Promise<void> {
    clearTimeout(timer)
    timer = undefined
    writing = writing.then(write).catch(() => {
      if (!isClosed) timer ??= setTimeout(flush, 10 * writeEveryMs)
    })
    return writing
  }

  async function write(): Promise<void> {
    await rows.write(query)
    rows.seal()
    await rows.write(query)
    if (Date.now() - trimmedAt < trimEveryMs) return
    trimmedAt = Date.now()
    for (const [series, share] of Object.entries(shares)) {
      await query(
        `DELETE FROM audit WHERE series = $1 AND id <= (
           SELECT max(id) FROM (
             SELECT id, at, sum(octet_length(lines)) OVER (ORDER BY id DESC) AS bytes FROM audit WHERE series = $1
           ) AS sums WHERE bytes > $2 OR at < now() - $3 * interval '1 day')`,
        [series, Math.floor(maxBytes * share), maxAgeDays],
      )
    }
  }

  async function* read(series: string): AsyncGenerator<AuditRecord.AuditRecord> {
    const sentGrants = new LRUCache<string, true>({
      maxSize: 1 << 24,
      sizeCalculation: (_, line) => line.length,
    })
    for (let after: string | undefined = '0'; after; ) {
      const page: { id: string; lines: string }[] = await query(
        'SELECT id, lines FROM audit WHERE series = $1 AND id > $2 ORDER BY id LIMIT 32',
        [series, after],
      )
      for (const line of page.flatMap(({ lines }) => lines.trimEnd().split('\n'))) {
        if (sentGrants.has(line)) continue
        const record: AuditRecord.AuditRecord = JSON.parse(line)
        if (record.type === 'grant') sentGrants.set(line, true)
        yield record
      }
      after = page.at(-1)?.id
    }
  }

  return {
    call: (chain, record) => add(record, () => ({ v: 1, type: 'grant', ...DelegationChain.toWire(chain) })),
    refusal: (record) => add(record),
    async *records() {
      await flush()
      for (const series of Object.keys(shares)) yield* read(series)
    },
    close() {
      isClosed = true
      return flush()
    },
  }
}
