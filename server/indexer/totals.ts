import type { Transaction } from '../database.ts'

/**
 * Adds the payments and ratings above a block to the totals that pages read, or takes them out again.
 * Returns the services whose totals changed.
 */
export async function tally(db: Transaction, after: bigint, sign: 1 | -1): Promise<bigint[]> {
  const changed = [...(await tallyPayments(db, after, sign)), ...(await tallyRatings(db, after, sign))]
  return changed.map(({ id }) => id)
}

/** Rows go into the large tables in the order of their keys, which a long catch-up writes much sooner. */
function tallyPayments(db: Transaction, after: bigint, sign: 1 | -1): Promise<{ id: bigint }[]> {
  return db.$queryRaw`
    WITH payments AS (
      SELECT client, "closedAt"::date AS day, "serviceId", operator, true AS "isSession", div(spent, price) AS calls,
        spent AS amount, "protocolFee", "delegatorFee"
      FROM "Session" WHERE "closedBlock" > ${after} AND spent > 0
      UNION ALL
      SELECT payer, at::date, "serviceId", operator, false, 1, amount, "protocolFee", "delegatorFee"
      FROM "TillPayment" WHERE block > ${after}
    ), paid AS (
      SELECT client, day, "serviceId", operator, "isSession", ${sign}::int * count(*) AS sessions,
        ${sign}::int * sum(calls) AS calls, ${sign}::int * sum(amount) AS amount,
        ${sign}::int * sum("protocolFee") AS "protocolFee", ${sign}::int * sum("delegatorFee") AS "delegatorFee"
      FROM payments GROUP BY 1, 2, 3, 4, 5
    ), "operatorDays" AS (
      INSERT INTO "OperatorDay" AS d (operator, day, calls, revenue, gross, "protocolFees", "delegatorFees")
      SELECT operator, day, coalesce(sum(calls) FILTER (WHERE "serviceId" IS NOT NULL), 0),
        coalesce(sum(amount) FILTER (WHERE "serviceId" IS NOT NULL), 0), sum(amount), sum("protocolFee"), sum("delegatorFee")
      FROM paid GROUP BY 1, 2
      ON CONFLICT (operator, day) DO UPDATE SET calls = d.calls + excluded.calls, revenue = d.revenue + excluded.revenue,
        gross = d.gross + excluded.gross, "protocolFees" = d."protocolFees" + excluded."protocolFees",
        "delegatorFees" = d."delegatorFees" + excluded."delegatorFees"
    ), "serviceDays" AS (
      INSERT INTO "ServiceDay" AS d ("serviceId", day, calls, revenue)
      SELECT "serviceId", day, sum(calls), sum(amount) FROM paid WHERE "serviceId" IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2
      ON CONFLICT ("serviceId", day) DO UPDATE SET calls = d.calls + excluded.calls, revenue = d.revenue + excluded.revenue
    ), "clientDays" AS (
      INSERT INTO "ClientDay" AS d (client, day, "serviceId", calls, spent)
      SELECT client, day, "serviceId", calls, amount FROM paid WHERE "isSession" ORDER BY 1, 2, 3
      ON CONFLICT (client, day, "serviceId") DO UPDATE SET calls = d.calls + excluded.calls, spent = d.spent + excluded.spent
    ), clients AS (
      SELECT "serviceId", client, sum(sessions)::int AS sessions, sum(calls) AS calls, sum(amount) AS revenue
      FROM paid WHERE "serviceId" IS NOT NULL GROUP BY 1, 2
    ), payers AS (
      INSERT INTO "ServicePayer" AS p ("serviceId", client, sessions) SELECT "serviceId", client, sessions FROM clients ORDER BY 1, 2
      ON CONFLICT ("serviceId", client) DO UPDATE SET sessions = p.sessions + excluded.sessions RETURNING *
    ), totals AS (
      SELECT "serviceId", sum(calls) AS calls, sum(revenue) AS revenue,
        sum((p.sessions > 0)::int - (p.sessions - c.sessions > 0)::int) AS payers
      FROM clients c JOIN payers p USING ("serviceId", client) GROUP BY 1
    )
    UPDATE "Service" s SET calls = s.calls + t.calls, revenue = s.revenue + t.revenue, payers = s.payers + t.payers
    FROM totals t WHERE id = "serviceId" RETURNING id`
}

function tallyRatings(db: Transaction, after: bigint, sign: 1 | -1): Promise<{ id: bigint }[]> {
  return db.$queryRaw`
    UPDATE "Service" SET ratings = ratings + ${sign}::int * t.count,
      "ratingWeight" = "ratingWeight" + ${sign}::int * t.weight, "ratingSum" = "ratingSum" + ${sign}::int * t.points
    FROM (
      SELECT "serviceId", count(*), sum(spent) AS weight, sum(spent * score) AS points
      FROM "Session" WHERE "ratedBlock" > ${after} GROUP BY 1
    ) t WHERE id = "serviceId" RETURNING id`
}

/** Notes which keys and services the sessions above a block bring under their delegations. */
export async function noteDelegationUses(db: Transaction, after: bigint): Promise<void> {
  await db.$executeRaw`
    INSERT INTO "DelegationUse" ("delegationId", client, signer, "serviceId", "firstBlock")
    SELECT "delegationId", client, signer, "serviceId", min("openedBlock") FROM "Session"
    WHERE "openedBlock" > ${after} AND "delegationId" IS NOT NULL GROUP BY 1, 2, 3, 4 ON CONFLICT DO NOTHING`
}
