import { type Database, type Prisma, units } from '../database.ts'

export interface Overview {
  /** The 50 largest. */
  categories: { name: string; services: number }[]
  services: number
  liveServices: number
  tools: number
  operators: number
  /** Settled calls, and what was paid for them, since the market began. */
  calls: bigint
  volume: bigint
}

type Totals = Omit<Overview, 'categories' | 'calls' | 'volume'> &
  Record<'calls' | 'volume', Prisma.Decimal | null>

export async function overview(db: Database): Promise<Overview> {
  const [categories, [totals]] = await Promise.all([
    db.$queryRaw<Overview['categories']>`
      SELECT category AS name, count(*)::int AS services FROM "Service" WHERE listed
      GROUP BY category ORDER BY services DESC, name LIMIT 50`,
    db.$queryRaw<[Totals]>`
      SELECT count(*) FILTER (WHERE listed)::int AS services,
        count(*) FILTER (WHERE listed AND live)::int AS "liveServices",
        coalesce(sum("toolCount") FILTER (WHERE listed), 0)::int AS tools,
        (SELECT count(*)::int FROM "Operator" WHERE active) AS operators,
        sum(calls) AS calls, sum(revenue) AS volume
      FROM "Service"`,
  ])
  return { ...totals, categories, calls: units(totals.calls), volume: units(totals.volume) }
}
