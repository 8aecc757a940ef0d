import { type Address, stringify } from 'viem'
import * as Tills from '../../sdk/chain/Tills.ts'
import type { Deployment } from '../../sdk/protocol/Deployment.ts'
import { Prisma, type Transaction, units } from '../database.ts'
import { recordChanges } from './changes.ts'
import type { State } from './history.ts'
import { boundedLine } from './text.ts'

/** PostgreSQL's text can't hold a NUL. Dropping it would turn a broken URL into a working one. */
function storable(uri: string): string {
  return uri.replaceAll('\0', '\ufffd')
}

function ofKind(states: State[], kind: string): (State & { keys: [string, string] })[] {
  return states.flatMap((state) => {
    const [own, first = '', second = ''] = state.subject.split(' ')
    return own === kind ? [{ ...state, keys: [first, second] }] : []
  })
}

/**
 * Makes operators', stakes' and services' rows say what their states say; a state with no events loses its row.
 * Returns the services whose place in the catalogue may have changed.
 */
export async function storeStates(
  db: Transaction,
  states: State[],
  deployment: Deployment,
  minimumStake: bigint,
): Promise<bigint[]> {
  if (states.length === 0) return []
  const operators = await storeOperators(db, states, deployment, minimumStake)
  await storeStakes(db, states)
  const services = await storeServices(db, states)
  const theirs = await db.$queryRaw<{ id: bigint }[]>`
    SELECT id FROM "Service" WHERE "operatorAddress" = ANY(${operators}::text[])`
  return [...services, ...theirs.map(({ id }) => id)]
}

async function storeOperators(
  db: Transaction,
  states: State[],
  deployment: Deployment,
  minimumStake: bigint,
): Promise<string[]> {
  const all = ofKind(states, 'operator')
  const rows = all.flatMap(({ keys: [address], registered, hotKey, profileURI, stake = '0', createdAt }) => {
    if (!registered) return []
    const profileUri = storable(profileURI ?? registered.profileURI)
    const active = BigInt(stake) >= minimumStake
    const till = Tills.addressOf(deployment, address as Address)
    return [{ address, hotKey: hotKey ?? registered.hotKey, till, profileUri, stake, active, createdAt }]
  })
  const gone = all.flatMap(({ keys, registered }) => (registered ? [] : [keys[0]]))
  await db.$executeRaw`DELETE FROM "Operator" WHERE address = ANY(${gone}::text[])`
  await db.$executeRaw`
    WITH given AS (
      SELECT * FROM json_to_recordset(${stringify(rows)}::json) AS given(address text, "hotKey" text, till text,
        "profileUri" text, stake numeric, active bool, "createdAt" timestamp)
    ), changed AS (
      UPDATE "Operator" o SET "hotKey" = g."hotKey", "profileUri" = g."profileUri", stake = g.stake, active = g.active,
        name = CASE WHEN o."profileUri" = g."profileUri" THEN name END,
        summary = CASE WHEN o."profileUri" = g."profileUri" THEN summary END,
        links = CASE WHEN o."profileUri" = g."profileUri" THEN links ELSE '[]' END, "nextProfileAt" = 'epoch'
      FROM given g WHERE o.address = g.address
    )
    INSERT INTO "Operator" (address, "hotKey", till, "profileUri", stake, active, "createdAt", delegated)
    SELECT *, 0 FROM given WHERE NOT EXISTS (SELECT FROM "Operator" o WHERE o.address = given.address)`
  return rows.map(({ address }) => address)
}

async function storeStakes(db: Transaction, states: State[]): Promise<void> {
  const rows = ofKind(states, 'stake').map(({ keys: [operator, delegator], stake }) => ({
    operator,
    delegator,
    amount: stake,
  }))
  await db.$executeRaw`
    WITH given AS (
      SELECT * FROM json_to_recordset(${stringify(rows)}::json) AS given(operator text, delegator text, amount numeric)
    ), gone AS (
      DELETE FROM "Stake" WHERE (operator, delegator) IN (SELECT operator, delegator FROM given WHERE amount IS NULL)
    )
    INSERT INTO "Stake" (operator, delegator, amount) SELECT * FROM given WHERE amount IS NOT NULL
    ON CONFLICT (operator, delegator) DO UPDATE SET amount = excluded.amount`
  await db.$executeRaw`
    UPDATE "Operator" SET delegated = (SELECT coalesce(sum(amount), 0) FROM "Stake" WHERE operator = address)
    WHERE address = ANY(${rows.map(({ operator }) => operator)}::text[])`
}

async function storeServices(db: Transaction, states: State[]): Promise<bigint[]> {
  const all = ofKind(states, 'service').map((state) => ({ ...state, id: BigInt(state.keys[0]) }))
  const gone = all.flatMap(({ id, listing }) => (listing ? [] : [id]))
  await db.$executeRaw`DELETE FROM "Service" WHERE id = ANY(${gone}::bigint[])`
  const rows = all.flatMap(({ id, listing, active = true, createdAt = new Date() }) => {
    if (!listing) return []
    return {
      id,
      operatorAddress: listing.operator,
      category: boundedLine(listing.category, 64) || 'other',
      endpoint: storable(listing.endpoint),
      descriptorUri: storable(listing.descriptorURI),
      descriptorHash: listing.descriptorHash,
      price: listing.pricePerCall,
      assets: listing.acceptedAssets,
      active,
      createdAt,
    }
  })
  const found = await db.service.findMany({
    where: { id: { in: rows.map(({ id }) => id) } },
    select: { id: true, price: true, endpoint: true },
  })
  const known = new Map(found.map((service) => [service.id, service]))
  const isDescribedAlike = Prisma.sql`(s."descriptorUri", s."descriptorHash") = (excluded."descriptorUri", excluded."descriptorHash")`
  // The epoch puts its visit ahead of every routine probe.
  await db.$executeRaw`
    INSERT INTO "Service" AS s (id, "operatorAddress", category, endpoint, "descriptorUri", "descriptorHash", price,
      assets, active, "createdAt", "nextProbeAt", "nextDescriptorAt")
    SELECT *, 'epoch', 'epoch' FROM json_to_recordset(${stringify(rows)}::json) AS given(id bigint, "operatorAddress" text,
      category text, endpoint text, "descriptorUri" text, "descriptorHash" text, price numeric, assets text[], active bool,
      "createdAt" timestamp)
    ON CONFLICT (id) DO UPDATE SET "operatorAddress" = excluded."operatorAddress", category = excluded.category,
      endpoint = excluded.endpoint, "descriptorUri" = excluded."descriptorUri", "descriptorHash" = excluded."descriptorHash",
      price = excluded.price, assets = excluded.assets, active = excluded.active, "createdAt" = excluded."createdAt",
      "nextProbeAt" = 'epoch', "nextDescriptorAt" = 'epoch', "failedProbes" = 0,
      name = CASE WHEN ${isDescribedAlike} THEN s.name END, summary = CASE WHEN ${isDescribedAlike} THEN s.summary END,
      links = CASE WHEN ${isDescribedAlike} THEN s.links ELSE '[]' END`
  const changes = rows.flatMap(({ id: serviceId, price, endpoint }) => {
    const was = known.get(serviceId)
    if (!was) return []
    return [
      { serviceId, tool: null, kind: 'price', before: units(was.price).toString(), after: price },
      { serviceId, tool: null, kind: 'endpoint', before: was.endpoint, after: endpoint },
    ] as const
  })
  await recordChanges(
    db,
    changes.filter(({ before, after }) => before !== after),
  )
  return rows.map(({ id }) => id)
}
