import type { Address, Hex } from 'viem'
import { type Database, Prisma, units } from '../database.ts'

export interface Day {
  /** Midnight, UTC. */
  day: Date
  calls: bigint
  revenue: bigint
}

export interface Hour {
  hour: Date
  /** Null for an hour with no probe, or for latency with no answer. */
  uptime: number | null
  latencyMs: number | null
}

export interface Settlement {
  sessionId: bigint
  serviceId: bigint
  client: Address
  calls: bigint
  spent: bigint
  score: number | null
  at: Date
  txHash: Hex
}

/** One service, or all of an operator's. */
export type Seller = { serviceId: bigint } | { operator: Address }

/** The last 30 days, quiet ones too, by the day on which calls were settled. */
export async function daysOf(db: Database, seller: Seller): Promise<Day[]> {
  const theirs =
    'serviceId' in seller
      ? Prisma.sql`"ServiceDay" d ON "serviceId" = ${seller.serviceId}`
      : Prisma.sql`"OperatorDay" d ON operator = ${seller.operator}`
  const rows = await db.$queryRaw<
    { day: Date; calls: Prisma.Decimal | null; revenue: Prisma.Decimal | null }[]
  >`
    SELECT days.day, calls, revenue FROM (SELECT current_date - ago AS day FROM generate_series(0, 29) ago) days
    LEFT JOIN ${theirs} AND d.day = days.day AND d.day > current_date - 30 ORDER BY days.day`
  return rows.map(({ day, calls, revenue }) => ({ day, calls: units(calls), revenue: units(revenue) }))
}

/** The last 48 hours of probes. */
export function hoursOf(db: Database, serviceId: bigint): Promise<Hour[]> {
  return db.$queryRaw`
    SELECT h.hour, answered::float / probes AS uptime, "latencyMs" / nullif(answered, 0) AS "latencyMs"
    FROM (SELECT date_trunc('hour', localtimestamp) - ago * interval '1 hour' AS hour FROM generate_series(0, 47) ago) h
    LEFT JOIN "ProbeHour" p ON p."serviceId" = ${serviceId} AND p.hour = h.hour ORDER BY h.hour`
}

export async function recentSettlements(db: Database, seller: Seller): Promise<Settlement[]> {
  const sessions = await db.session.findMany({
    where: { ...seller, status: 'settled', closedBlock: { not: null } },
    orderBy: [{ closedBlock: 'desc' }, { id: 'desc' }],
    take: 10,
  })
  return sessions.map(({ id, serviceId, client, price, spent, score, closedAt, openedAt, closedTx }) => ({
    sessionId: id,
    serviceId,
    client: client as Address,
    calls: units(price) > 0n ? units(spent) / units(price) : 0n,
    spent: units(spent),
    score,
    at: closedAt ?? openedAt,
    txHash: closedTx as Hex,
  }))
}
