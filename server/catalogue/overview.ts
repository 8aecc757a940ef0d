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

type Row = Omit<Overview, 'categories' | 'calls' | 'volume'> &
  Record<'calls' | 'volume', Prisma.Decimal | null> & { name: string }

export async function overview(db: Database): Promise<Overview> {
  const [{ name: _, calls, volume, ...totals }, ...categories] = await db.$queryRaw<[Row, ...Row[]]>`
    WITH kinds AS (
      SELECT category AS name, count(*) FILTER (WHERE listed) AS services, count(*) FILTER (WHERE listed AND live) AS live,
        sum("toolCount") FILTER (WHERE listed) AS tools, sum(calls) AS calls, sum(revenue) AS volume
      FROM "Service" GROUP BY category
    )
    SELECT name, coalesce(sum(services), 0)::int AS services, coalesce(sum(live), 0)::int AS "liveServices",
      coalesce(sum(tools), 0)::int AS tools, sum(calls) AS calls, sum(volume) AS volume,
      (SELECT count(*)::int FROM "Operator" WHERE active) AS operators
    FROM kinds GROUP BY ROLLUP (name) ORDER BY grouping(name) DESC, services DESC, name LIMIT 51`
  return {
    ...totals,
    categories: categories.flatMap(({ name, services }) => (services > 0 ? [{ name, services }] : [])),
    calls: units(calls),
    volume: units(volume),
  }
}
