import Papa from 'papaparse'
import type { Address, Hash } from 'viem'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type * as Session from '../../sdk/protocol/Session.ts'
import { type Database, type Prisma, units } from '../database.ts'
import { keyNames } from './keys.ts'

const chartedDays = 30
const dayMs = 86_400_000

export interface SessionRow {
  id: bigint
  status: Session.Status
  serviceId: bigint
  serviceName: string
  /** Whether the owner's wallet paid, and not one of their budgets. */
  fromWallet: boolean
  signer: Address
  keyName: string | undefined
  price: bigint
  deposit: bigint
  spent: bigint
  score: number | null
  openedAt: Date
  expiresAt: Date
  closedAt: Date | null
  closedTx: Hash | null
}

export interface Spending {
  /** The last 30 UTC days, oldest first. */
  days: { day: Date; spent: bigint }[]
  /** The ten that cost most in those days. */
  services: { id: bigint; name: string; spent: bigint; calls: bigint }[]
}

/** The addresses that pay on an owner's behalf: their wallet and its accounts. */
async function payers(db: Database, owner: Address): Promise<string[]> {
  const accounts = await db.account.findMany({ where: { owner }, select: { address: true } })
  return [owner, ...accounts.map(({ address }) => address)]
}

async function serviceNames(db: Database, ids: bigint[]): Promise<(id: bigint) => string> {
  const services = await db.service.findMany({ where: { id: { in: ids } }, select: { id: true, name: true } })
  const names = new Map(services.map(({ id, name }) => [id, name]))
  return (id) => names.get(id) ?? `Service ${id}`
}

/** An owner's sessions, newest first. */
export async function listSessions(
  db: Database,
  owner: Address,
  { open, before, take }: { open?: boolean; before?: bigint; take: number },
): Promise<SessionRow[]> {
  const status = open === undefined ? undefined : open ? 'open' : ({ not: 'open' } as const)
  const rows = await db.session.findMany({
    where: { client: { in: await payers(db, owner) }, status, id: { lt: before } },
    orderBy: { id: 'desc' },
    take,
  })
  const [serviceName, names] = await Promise.all([
    serviceNames(
      db,
      rows.map(({ serviceId }) => serviceId),
    ),
    keyNames(
      db,
      owner,
      rows.map(({ signer }) => signer),
    ),
  ])
  return rows.map((row) => ({
    id: row.id,
    status: row.status,
    serviceId: row.serviceId,
    serviceName: serviceName(row.serviceId),
    fromWallet: row.client === owner,
    signer: row.signer as Address,
    keyName: names.get(row.signer),
    price: units(row.price),
    deposit: units(row.deposit),
    spent: units(row.spent),
    score: row.score,
    openedAt: row.openedAt,
    expiresAt: row.expiresAt,
    closedAt: row.closedAt,
    closedTx: row.closedTx as Hash | null,
  }))
}

/** What an owner's settled sessions cost, by day and by service. */
export async function spending(db: Database, owner: Address): Promise<Spending> {
  const first = (Math.floor(Date.now() / dayMs) - chartedDays + 1) * dayMs
  const rows = await db.$queryRaw<
    { day: Date | null; id: bigint | null; spent: Prisma.Decimal; calls: Prisma.Decimal }[]
  >`
    WITH recent AS NOT MATERIALIZED (
      SELECT * FROM "ClientDay" WHERE client = ANY(${await payers(db, owner)}) AND day >= ${new Date(first)}::date AND spent > 0
    )
    SELECT day, NULL AS id, sum(spent) AS spent, 0 AS calls FROM recent GROUP BY day
    UNION ALL
    (SELECT NULL, "serviceId", sum(spent), sum(calls) FROM recent GROUP BY 2 ORDER BY 3 DESC, 2 LIMIT 10)
    ORDER BY 3 DESC, 2`
  const byDay = new Map(rows.map(({ day, spent }) => [day?.getTime(), units(spent)]))
  const dearest = rows.flatMap(({ id, spent, calls }) =>
    id === null ? [] : [{ id, spent: units(spent), calls: units(calls) }],
  )
  const serviceName = await serviceNames(
    db,
    dearest.map(({ id }) => id),
  )
  return {
    days: Array.from({ length: chartedDays }, (_, index) => first + index * dayMs).map((time) => ({
      day: new Date(time),
      spent: byDay.get(time) ?? 0n,
    })),
    services: dearest.map((service) => ({ ...service, name: serviceName(service.id) })),
  }
}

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
    const rows = await listSessions(db, owner, { before, take: 2000 })
    if (rows.length === 0) return
    yield csvLines(rows.map((row) => Object.values(columns).map((cell) => cell(row))))
    before = rows.at(-1)?.id
  }
}
