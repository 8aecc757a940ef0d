import { randomUUID } from 'node:crypto'
import { existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { contentsOf } from '../../../sdk/authority/table-store.ts'
import type * as AuditRecord from '../../../sdk/protocol/AuditRecord.ts'
import { readAuditLog } from '../../../sdk/system/audit-log.ts'
import { createLogger } from '../../log.ts'
import { type Database, openDatabase } from '../database.ts'
import { embeddedVoucherStore } from '../embedded-store.ts'
import { embeddedHours } from '../hours.ts'
import { keepSignpost } from '../signpost.ts'
import { StoreError } from '../snapshot.ts'
import { auditTrails } from '../storage.ts'
import type { VoucherStore } from '../voucher-store.ts'
import { AuditRows } from './audit-trail.ts'
import { insertLinks } from './authority-store.ts'
import { connect, type Postgres, type Query } from './connection.ts'
import { reservationRows, sessionRows, transactionRows } from './rows.ts'
import type { Row } from './shared-turns.ts'

export interface Moved {
  /** Host and database. */
  to: string
  sessions: number
  delegations: number
  /** Where the embedded store now lies, unused. */
  keptIn: string
}

const rowsPerStatement = 1000
const charactersPerStatement = 8 * 1024 * 1024

/** Moves a stopped node's embedded store into an empty database, all or nothing. After a failure, run it again. */
export async function moveToPostgres(folder: string, url: string): Promise<Moved> {
  const [path, keptIn] = [join(folder, 'store'), join(folder, `store-moved-${Date.now()}`)]
  if (!existsSync(path)) throw new StoreError(`${folder} has no embedded store, so there is nothing to move.`)
  const database = await openDatabase(path)
  let postgres: Postgres | undefined
  try {
    postgres = await connect(url, createLogger('silent'))
    await copyOnce(folder, database, postgres)
    const [counts] = await postgres.query<Pick<Moved, 'sessions' | 'delegations'>>(
      `SELECT (SELECT count(*) FROM records WHERE starts_with(key, $1))::int AS sessions,
              (SELECT count(*) FROM links)::int AS delegations`,
      [sessionRows.prefix],
    )
    await database.close()
    renameSync(path, keptIn)
    return { to: postgres.name, sessions: 0, delegations: 0, ...counts, keptIn }
  } catch (error) {
    await database.close().catch(() => {})
    throw error
  } finally {
    await postgres?.close()
  }
}

async function copyOnce(folder: string, database: Database, postgres: Postgres): Promise<void> {
  const moves = database.table<string>('moves')
  await postgres.transaction(async (query) => {
    await query('LOCK TABLE facts, records, links, revocations, actions IN EXCLUSIVE MODE')
    const [found] = await query<{ move: string | null; isUsed: boolean }>(
      `SELECT (SELECT value FROM facts WHERE name = 'move') AS move,
         EXISTS (SELECT FROM facts WHERE name IN ('cursor', 'move')) OR EXISTS (SELECT FROM records)
           OR EXISTS (SELECT FROM links) OR EXISTS (SELECT FROM revocations) AS "isUsed"`,
    )
    if (found?.move && found.move === moves.get('last')) return
    if (found?.isUsed) {
      throw new StoreError(`A node has already used the database at ${postgres.name}. Nothing was moved.`)
    }
    const move = randomUUID()
    await moves.put('last', move)
    const vouchers = embeddedVoucherStore(database)
    const facts = [
      { name: 'move', value: move },
      { name: 'cursor', value: JSON.stringify(await vouchers.readCursor()) },
    ].filter(({ value }) => value)
    await insert(query, 'facts', facts)
    await insert(query, 'records', recordsOf(vouchers))
    await copyAuthority(query, database)
    await insert(query, 'hours', await embeddedHours(database).list())
    for (const name of Object.values(auditTrails)) await copyAudit(query, folder, name)
    // Before the commit, so that the embedded store can never serve again once its copy can.
    keepSignpost(folder, postgres)
  })
}

async function* recordsOf(store: VoucherStore): AsyncGenerator<Row & { due_at?: number }> {
  for await (const record of store.records()) {
    const response = await store.turn(record.session.id, (turn) => turn.response())
    yield { key: sessionRows.prefix + record.session.id, response, ...sessionRows.encode(record) }
  }
  for (const id of await store.reservations.due(Number.POSITIVE_INFINITY)) {
    const [record, response] = await store.reservations.turn(
      id,
      async (turn) => [turn.record && reservationRows.encode(turn.record), await turn.response()] as const,
    )
    yield { key: reservationRows.prefix + id, response, ...record, due_at: record?.dueAt }
  }
  for (const entry of await store.transactions.update(async ({ entries }) => entries)) {
    yield { key: transactionRows.prefix + entry.nonce, ...transactionRows.encode(entry) }
  }
}

async function copyAuthority(query: Query, database: Database): Promise<void> {
  const { links, revocations, actions, counts, prunedThrough } = contentsOf(database)
  for (let start = 0; start < links.length; start += rowsPerStatement)
    await insertLinks(query, links.slice(start, start + rowsPerStatement))
  await insert(
    query,
    'revocations',
    revocations.map(({ delegationId, address, signedAt }) => ({
      link: delegationId,
      address,
      signed_at: signedAt,
    })),
  )
  await insert(
    query,
    'actions',
    actions.map(({ at, name }) => ({ signed_at: at, id: name })),
  )
  await insert(
    query,
    'counts',
    counts.map(({ at, name, value }) => ({ expires_at: at, key: name, used: value })),
  )
  await query('UPDATE authority SET pruned_through = $1', [prunedThrough])
}

async function copyAudit(query: Query, folder: string, name: string): Promise<void> {
  const rows = new AuditRows(name)
  const grants = new Map<string, AuditRecord.Grant>()
  for await (const record of readAuditLog(join(folder, name))) {
    if (record.type === 'grant') grants.set((record.subdelegations.at(-1) ?? record.delegation).id, record)
    else
      rows.add(record, () => (record.type === 'call' ? grants.get(record.action.delegation_id) : undefined))
    await rows.write(query)
  }
  rows.seal()
  await rows.write(query)
}

/** Each row's fields are named as the table's columns. */
async function insert(
  query: Query,
  table: string,
  rows: Iterable<object> | AsyncIterable<object>,
): Promise<void> {
  let texts: string[] = []
  let characters = 0
  async function send(): Promise<void> {
    const statement = `INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1)`
    await query(statement, [`[${texts.join()}]`])
    texts = []
    characters = 0
  }
  for await (const row of rows) {
    const text = JSON.stringify(row)
    characters += text.length
    if (texts.push(text) === rowsPerStatement || characters > charactersPerStatement) await send()
  }
  await send()
}
