import { rerank } from '../server/catalogue/rank.ts'
import type { Database } from '../server/database.ts'
import { vectors } from '../server/indexer/contents.ts'
import { tally } from '../server/indexer/sessions.ts'

export const services = 10_000
export const operators = 1000
export const firstService = 1000
const toolsPerService = 10
const sessions = 1_000_000

const syllables = [...'bdfgklmnprtvz'].flatMap((consonant) => [...'aiou'].map((vowel) => consonant + vowel))

/** 30,000 made-up words, commonest first. */
export const vocabulary = Array.from({ length: 30_000 }, (_, place) => {
  const number = (place * 104_729 + 7919) % syllables.length ** 4
  const digits = Array.from({ length: 3 + (place % 2) }, (_, digit) =>
    Math.floor(number / syllables.length ** digit),
  )
  return digits.map((digit) => syllables[digit % syllables.length]).join('')
})

/** Only digits, so that it is its own checksummed form. */
export function operatorAt(place: number): string {
  return `0x${String(place).padStart(40, '0')}`
}

/**
 * Fills the index with 10,000 services, 100,000 tools and 1,000,000 sessions that are on no chain. Words, trade and
 * ownership all follow Zipf's law: the commonest word is in most tools, and the first service has 75,000 sessions.
 */
export async function fillMarket(db: Database): Promise<void> {
  await db.$transaction(
    async (tx) => {
      await tx.$executeRawUnsafe(`
        SET LOCAL work_mem = '256MB'; SET LOCAL maintenance_work_mem = '256MB'; SELECT setseed(0.5);
        CREATE FUNCTION pg_temp.zipf(size int) RETURNS int RETURN floor(size ^ random());
        CREATE FUNCTION pg_temp.address(place bigint) RETURNS text RETURN '0x' || lpad(place::text, 40, '0');
        CREATE TEMP TABLE drawn AS
          SELECT tool, place, pg_temp.zipf(${vocabulary.length}) AS pick
          FROM generate_series(0, ${services * toolsPerService - 1}) tool, generate_series(1, 22) place`)
      await tx.$executeRaw`
        CREATE TEMP TABLE texts AS
        SELECT ${firstService}::int + tool / ${toolsPerService}::int AS id, tool % ${toolsPerService}::int AS position,
          string_agg(word, ' ') FILTER (WHERE place <= 2) AS "titleText", string_agg(word, ' ') AS "allText"
        FROM drawn JOIN unnest(${vocabulary}::text[]) WITH ORDINALITY AS words(word, pick) USING (pick) GROUP BY tool`
      await tx.$executeRawUnsafe(`
        INSERT INTO "Operator" (address, "hotKey", "profileUri", stake, delegated, active, "createdAt", "nextProfileAt")
        SELECT pg_temp.address(n), pg_temp.address(n), '', 1e7 + n, 0, true, now(), '2999-01-01'
        FROM generate_series(1, ${operators}) n;
        INSERT INTO "Service" (id, "operatorAddress", category, endpoint, "descriptorUri", "descriptorHash", price,
          active, "createdAt", name, summary, "toolCount", live, uptime, "latencyMs", "probedAt", "nextProbeAt")
        SELECT id, pg_temp.address(pg_temp.zipf(${operators})), 'mcp:kind-' || pg_temp.zipf(40), 'https://seller.test/' || id,
          '', '', 100 * (1 + id % 50), true, now(), "titleText", "allText", ${toolsPerService}, random() < 0.9,
          0.8 + random() / 5, 20 + 500 * random(), now(), '2999-01-01'
        FROM texts WHERE position = 0;
        INSERT INTO "Tool" ("serviceId", position, name, description, "inputSchema", "readOnly", idempotent, "titleWords", "allWords")
        SELECT id, position, replace("titleText", ' ', '_') || '_' || position, "allText",
          '{"type":"object","properties":{"text":{"type":"string","description":"' || "allText" || '"}}}', true, true, ${vectors.sql}
        FROM texts ORDER BY id, position;
        INSERT INTO "ServiceWords" SELECT id, ${vectors.sql} FROM (
          SELECT id, string_agg("titleText", ' ') AS "titleText", string_agg("allText", ' ') AS "allText" FROM texts GROUP BY id) joined;
        INSERT INTO "ProbeHour" SELECT id, date_trunc('hour', localtimestamp) - ago * interval '1 hour', 60, 59, 5000
        FROM "Service", generate_series(0, 47) ago WHERE id >= ${firstService};
        INSERT INTO "Session" (id, status, "serviceId", operator, client, signer, asset, price, deposit, spent,
          "expiresAt", "openedAt", "closedAt", "openedBlock", "closedBlock", "ratedBlock", "openedTx", "closedTx", score)
        SELECT n, 'settled', s.id, "operatorAddress", client, client, client, price, 100 * price, (1 + n % 99) * price,
          at, at, at, n, n, n, rpad(client, 66, '0'), rpad(client, 66, '1'), 100 - (n * s.id) % 40
        FROM (
          SELECT n, ${firstService - 1} + pg_temp.zipf(${services}) AS id, pg_temp.address(pg_temp.zipf(50000)) AS client,
            localtimestamp - (${sessions} - n) * interval '5 seconds' AS at
          FROM generate_series(1::bigint, ${sessions}) n) opened JOIN "Service" s USING (id)`)
      await tx.$executeRaw`
        INSERT INTO "SearchWord" SELECT word, left(word, 1) FROM unnest(${vocabulary}::text[]) word ON CONFLICT DO NOTHING`
      await tally(tx, -1n, 1)
      await rerank(
        tx,
        Array.from({ length: services }, (_, place) => BigInt(firstService + place)),
      )
    },
    { timeout: 900_000 },
  )
  // What autovacuum would have done while such a market grew.
  await db.$executeRaw`VACUUM ANALYZE`
}
