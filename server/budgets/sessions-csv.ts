import Papa from 'papaparse'
import type { Address } from 'viem'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Database } from '../database.ts'
import { listSessions, type SessionRow } from './history.ts'

/** Other requests wait while a piece is written. */
const rowsPerPiece = 250

const columns: Record<string, (row: SessionRow) => string | undefined> = {
  session: (row) => row.id.toString(),
  status: (row) => row.status,
  opened: (row) => row.openedAt.toISOString(),
  closed: (row) => row.closedAt?.toISOString(),
  service_id: (row) => row.serviceId.toString(),
  service: (row) => row.serviceName,
  paid_from: (row) => (row.fromWallet ? 'wallet' : 'budget'),
  key: (row) => row.signer,
  key_name: (row) => row.keyName,
  price_usd: (row) => Amount.toDecimal(row.price),
  deposit_usd: (row) => Amount.toDecimal(row.deposit),
  spent_usd: (row) => Amount.toDecimal(row.spent),
  rating: (row) => row.score?.toString(),
  transaction: (row) => row.closedTx ?? undefined,
}

/**
 * A spreadsheet runs a cell that starts with one of these, after spaces too. Where the list separator is a
 * semicolon, it also starts a new cell inside our quotes, so the same goes for what follows one.
 */
const formulaStart = /(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g

function csvLines(rows: (string | undefined)[][]): string {
  return `${Papa.unparse(rows.map((cells) => cells.map((cell = '') => cell.replace(formulaStart, "'"))))}\r\n`
}

/** Every session of an owner's as CSV, in pieces. The byte order mark makes Excel read it as UTF-8. */
export async function* sessionsCsv(db: Database, owner: Address): AsyncGenerator<string> {
  yield `\uFEFF${csvLines([Object.keys(columns)])}`
  let before: bigint | undefined
  for (;;) {
    const rows = await listSessions(db, owner, { before, take: rowsPerPiece })
    if (rows.length === 0) return
    yield csvLines(rows.map((row) => Object.values(columns).map((cell) => cell(row))))
    before = rows.at(-1)?.id
  }
}
