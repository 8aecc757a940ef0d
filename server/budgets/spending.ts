import type { Address } from 'viem'
import { serviceNames } from '../catalogue/names.ts'
import { type Database, type Prisma, units } from '../database.ts'
import { payers } from './history.ts'

const chartedDays = 30
const dayMs = 86_400_000

export interface Spending {
  /** The last 30 UTC days, oldest first. */
  days: { day: Date; spent: bigint }[]
  /** The ten that cost most in those days. */
  services: { id: bigint; name: string; spent: bigint; calls: bigint }[]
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
