import type { Address, Hex } from 'viem'
import { rerank } from '../../server/catalogue/rank.ts'
import type { Database, Transaction } from '../../server/database.ts'
import { vectors } from '../../server/indexer/contents.ts'
import { noteDelegationUses, tally } from '../../server/indexer/totals.ts'
import { firstService, operators, services, toolsOf, toolsPerService, vocabulary } from './listings.ts'

const sessions = 1_000_000
const openSessions = 2000
/** Above any id that the chain gives out during a run. */
export const firstSession = 1_000_000

/** Someone to whom a share of the made-up sessions belongs, half through their wallet and half through a key. */
export interface Trader {
  address: Address
  account: Address
  key: Address
  delegationId: Hex
}

export interface Traders {
  /** Buys in 100,000 sessions, and operates a tenth of the services. The first of those has 100,000 sessions. */
  heavy: Trader
  /** Buys in 50 sessions, and operates the last service. */
  ordinary: Trader
  /** Where every service's endpoint is. */
  sellers: string
}

/**
 * Fills the index with 10,000 services, 100,000 tools and 1,000,000 sessions that are on no chain. Their blocks
 * are negative, so the indexer takes them for its past. Words, trade and ownership all follow Zipf's law.
 */
export async function fillMarket(db: Database, traders: Traders): Promise<void> {
  await db.$executeRawUnsafe(`
    CREATE FUNCTION draw(seed bigint, salt int) RETURNS float IMMUTABLE RETURN hashint8extended(seed, salt) / 2 ^ 64 + 0.5;
    CREATE FUNCTION zipf(size int, seed bigint, salt int) RETURNS int IMMUTABLE RETURN floor(size ^ draw(seed, salt));
    CREATE FUNCTION address(place int) RETURNS text IMMUTABLE RETURN '0x' || rpad(reverse(place::text), 40, '0')`)
  await setDurable(db, false)
  await fillServices(db, traders)
  const indexes = await db.$queryRaw<{ name: string; definition: string; isOfSessions: boolean }[]>`
    SELECT indexname::text AS name, indexdef AS definition, tablename = 'Session' AS "isOfSessions" FROM pg_indexes
    WHERE tablename IN ('Session', 'Tool', 'ServiceWords', 'SearchWord') AND indexname NOT LIKE '%pkey'`
  await db.$executeRawUnsafe(`DROP INDEX ${indexes.map(({ name }) => `"${name}"`)}`)
  const rebuild = (ofSessions: boolean): Promise<void> =>
    inBulk(db, async (tx) => {
      for (const { definition, isOfSessions } of indexes)
        if (isOfSessions === ofSessions) await tx.$executeRawUnsafe(definition)
    })

  await Promise.all([
    inBulk(db, (tx) => fillSessions(tx, traders)).then(() =>
      Promise.all([inBulk(db, fillTotals), rebuild(true)]),
    ),
    inBulk(db, fillTools).then(() => rebuild(false)),
  ])
  // What autovacuum would have done while such a market grew.
  await db.$executeRaw`VACUUM FULL "Service"`
  await db.$executeRaw`VACUUM ANALYZE`
  await setDurable(db, true)
}

/** Syncs are skipped only while the throw-away database is filled. What that left unwritten is then flushed. */
async function setDurable(db: Database, isDurable: boolean): Promise<void> {
  for (const [name, value] of Object.entries({
    fsync: 'off',
    full_page_writes: 'off',
    autovacuum: 'off',
    max_wal_size: "'8GB'",
  })) {
    await db.$executeRawUnsafe(`ALTER SYSTEM SET ${name} = ${isDurable ? 'DEFAULT' : value}`)
  }
  await db.$executeRaw`SELECT pg_reload_conf()`
  if (isDurable) await db.$executeRaw`CHECKPOINT`
}

/** With memory to spare, and without checking foreign keys. */
function inBulk(db: Database, fill: (tx: Transaction) => Promise<void>): Promise<void> {
  const settings = `SET LOCAL work_mem = '512MB'; SET LOCAL maintenance_work_mem = '512MB';
    SET LOCAL max_parallel_maintenance_workers = 0; SET LOCAL session_replication_role = replica`
  return db.$transaction(
    async (tx) => {
      await tx.$executeRawUnsafe(settings)
      await fill(tx)
    },
    { maxWait: 600_000, timeout: 1_800_000 },
  )
}

const ids = Array.from({ length: services }, (_, place) => firstService + place)

async function fillServices(db: Database, { heavy, ordinary, sellers }: Traders): Promise<void> {
  const last = firstService + services - 1
  await db.$executeRawUnsafe(`
    INSERT INTO "Operator" (address, "hotKey", till, "profileUri", stake, delegated, active, "createdAt", "nextProfileAt")
    SELECT CASE n WHEN 0 THEN '${ordinary.address}' WHEN 1 THEN '${heavy.address}' ELSE address(n) END,
      address(n), address(n), '', 1e7 + n, 0, true, now(), '2999-01-01' FROM generate_series(0, ${operators - 1}) n;
    INSERT INTO "Stake" SELECT DISTINCT CASE pick WHEN 1 THEN '${heavy.address}' ELSE address(pick) END, address(n), 1e6
    FROM generate_series(1, 20000) n, zipf(${operators}, n, 1) pick;
    INSERT INTO "Service" (id, "operatorAddress", category, endpoint, "descriptorUri", "descriptorHash", price, assets,
      active, "createdAt", "toolCount", live, uptime, "latencyMs", "probedAt", "nextProbeAt", "nextDescriptorAt")
    SELECT id, CASE WHEN id = ${last} THEN '${ordinary.address}' WHEN id = ${firstService} OR pick = 1 THEN '${heavy.address}'
        ELSE address(pick) END,
      'mcp:kind-' || zipf(40, id, 3), '${sellers}/' || id, '', '0x' || repeat('0', 64), 100 * (1 + id % 50),
      (SELECT assets FROM "Service" LIMIT 1), true, now(), ${toolsPerService}, draw(id, 4) < 0.9, 0.8 + draw(id, 5) / 5,
      20 + 500 * draw(id, 6), now(), '2999-01-01', '2999-01-01'
    FROM generate_series(${firstService}, ${last}) id, zipf(${operators}, id, 2) pick`)
  await db.$executeRaw`
    UPDATE "Service" s SET name = replace(left(given.name, -2), '_', ' '), summary = description
    FROM json_to_recordset(${JSON.stringify(ids.map((id) => ({ id, ...toolsOf(id)[0] })))}::json)
      AS given(id int, name text, description text) WHERE s.id = given.id`
}

async function fillTools(tx: Transaction): Promise<void> {
  const tools = ids.flatMap((id) => toolsOf(id).map((tool, position) => ({ id, position, ...tool })))
  await tx.$executeRaw`
    CREATE TEMP TABLE texts ON COMMIT DROP AS
    SELECT *, replace(left(name, -2), '_', ' ') AS "titleText", description AS "allText"
    FROM json_to_recordset(${JSON.stringify(tools)}::json) AS given(id int, position int, name text, description text)`
  await tx.$executeRawUnsafe(`
    INSERT INTO "Tool" ("serviceId", position, name, description, "inputSchema", "readOnly", idempotent, "titleWords", "allWords")
    SELECT id, position, name, description,
      '{"type":"object","properties":{"text":{"type":"string","description":"' || description || '"}}}', true, true, ${vectors.sql}
    FROM texts;
    INSERT INTO "ServiceWords" SELECT id, ${vectors.sql} FROM (
      SELECT id, string_agg("titleText", ' ') AS "titleText", string_agg("allText", ' ') AS "allText" FROM texts GROUP BY id) joined;
    INSERT INTO "ProbeHour" SELECT id, date_trunc('hour', localtimestamp) - ago * interval '1 hour', 60, 59, 5000
    FROM generate_series(${firstService}, ${ids.at(-1)}) id, generate_series(47, 0, -1) ago`)
  await tx.$executeRaw`
    INSERT INTO "SearchWord" SELECT word, left(word, 1) FROM unnest(${vocabulary}::text[]) word ON CONFLICT DO NOTHING`
}

/** Each client returns to some twenty services of its own, and the heavy one to two hundred. */
async function fillSessions(tx: Transaction, { heavy, ordinary }: Traders): Promise<void> {
  /** A trader's sessions go through their key and their wallet in turn. */
  const whose = (byKey: keyof Trader, byWallet: (trader: Trader) => string, others: string): string => {
    const of = (trader: Trader): string =>
      `CASE WHEN n % 20 < 10 THEN '${trader[byKey]}' ELSE ${byWallet(trader)} END`
    return `CASE buyer WHEN -1 THEN ${of(heavy)} WHEN -2 THEN ${of(ordinary)} ELSE ${others} END`
  }
  const wallet = ({ address }: Trader): string => `'${address}'`
  await tx.$executeRawUnsafe(`
    INSERT INTO "Session" (id, status, "serviceId", operator, client, signer, "delegationId", asset, price, deposit,
      "expiresAt", "openedAt", "openedBlock", "openedTx", spent, "protocolFee", "closedAt", "closedBlock", "closedTx",
      "ratedBlock", score)
    SELECT ${firstSession} + n, CASE WHEN closed IS NULL THEN 'open' ELSE 'settled' END::"SessionStatus", s.id, "operatorAddress",
      ${whose('account', wallet, 'address(buyer)')}, ${whose('key', wallet, 'address(buyer)')},
      ${whose('delegationId', () => 'NULL', 'NULL')}, asset, price, 100 * price,
      at + interval '6 hours', at, block, tx, coalesce(closed * (1 + n % 99) * price, 0),
      coalesce(closed * (1 + n % 99) * price / 20, 0), CASE closed WHEN 1 THEN at END, closed * block,
      CASE closed WHEN 1 THEN tx END, closed * block, closed * (100 - (n::bigint * s.id) % 40)
    FROM (
      SELECT *, ${firstService} + CASE WHEN n % 10 = 0 THEN 0
          ELSE zipf(${services}, buyer * 1000 + zipf(CASE buyer WHEN -1 THEN 200 ELSE 20 END, n, 8), 9) END AS id
      FROM (
        SELECT n, n - ${sessions} - 1 AS block, localtimestamp - (${sessions} - n) * interval '5 seconds' AS at,
          '0x' || rpad(to_hex(n), 64, 'f') AS tx, CASE WHEN n <= ${sessions - openSessions} THEN 1 END AS closed,
          CASE WHEN n % 10 = 3 THEN -1 WHEN n % 20010 = 19505 THEN -2 ELSE zipf(50000, n, 7) END AS buyer
        FROM generate_series(1, ${sessions}) n OFFSET 0) buyers OFFSET 0
    ) opened JOIN (SELECT id::int, "operatorAddress", price::int, assets[1] AS asset FROM "Service" OFFSET 0) s USING (id)
    ORDER BY n`)
}

async function fillTotals(tx: Transaction): Promise<void> {
  const before = BigInt(-sessions - 1)
  await tally(tx, before, 1)
  await noteDelegationUses(tx, before)
  await rerank(tx, ids.map(BigInt))
}
