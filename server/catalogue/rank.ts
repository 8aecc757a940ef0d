import { Prisma, type Transaction } from '../database.ts'

/**
 * A product of five factors, each from 0 to 1. Every live service ranks above every dead one.
 * - The rating, weighted by payment, beside 10 cents' worth of an assumed 70, so dust can't buy a top place.
 * - Distinct payers, which count for up to a fifth.
 * - Uptime, by our probes.
 * - The share of our agents' calls that worked, beside five assumed good ones.
 * - Latency, which starts to count at a quarter of a second.
 * It is rounded so that the noise of probes doesn't reshuffle pages under a reader.
 */
const rank = Prisma.sql`round((s.live::int + (s."ratingSum" + 70 * 100000)::float / (s."ratingWeight" + 100000)::float / 100
  * (1 - 0.2 * 10 / (10 + s.payers))
  * coalesce(s.uptime, 0)
  * (1 - s."reportedFailures" / (s."reportedCalls" + 5))
  * (1 - 0.3 * least(greatest(coalesce(s."latencyMs", 0) - 250, 0) / 5000, 1)))::numeric / 2, 3)`

/** Brings services' place in the catalogue up to date with their other columns. */
export async function rerank(db: Transaction, serviceIds: bigint[]): Promise<void> {
  await db.$executeRaw`
    UPDATE "Service" s SET rank = ${rank}, listed = s.active AND o.active FROM "Operator" o
    WHERE o.address = s."operatorAddress" AND s.id = ANY(${serviceIds}::bigint[])
      AND (s.rank, s.listed) <> (${rank}::float, s.active AND o.active)`
}

/**
 * Records how calls that the marketplace itself made have gone. Failures are free, so they leave no trace on
 * the chain. Each call fades those before it: about the last 200 count.
 */
export async function reportCalls(
  db: Transaction,
  serviceId: bigint,
  { calls, failures }: { calls: number; failures: number },
): Promise<void> {
  const kept = 0.995 ** calls
  await db.$executeRaw`
    UPDATE "Service" SET "reportedCalls" = "reportedCalls" * ${kept}::float + ${calls}::float,
      "reportedFailures" = round(("reportedFailures" * ${kept}::float + ${failures}::float)::numeric, 9)
    WHERE id = ${serviceId}`
  await rerank(db, [serviceId])
}
