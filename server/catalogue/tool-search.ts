import type * as Market from '../../sdk/protocol/Market.ts'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import { type Database, Prisma } from '../database.ts'
import type { Service, Tool } from '../generated/client.ts'
import { toCard } from './card.ts'
import { byIndex, closeness, type Query, understand } from './query.ts'

const columns = Prisma.sql`t."serviceId", t.name, t.title, t.description, t."inputSchema", t."outputSchema",
  t."readOnly", t.idempotent, t.position`
const bestFirst = Prisma.sql`s.rank DESC, s.id, t.position`

/** Up to this many matches are fetched and sorted. Of more, the best are found sooner by walking down the ranks. */
const fewMatches = 1000

/** Live tools: first those named by the search, then those that have all its words, each lot by rank. */
export async function searchTools(db: Database, input: Market.ToolQuery): Promise<Market.ToolPage> {
  const { q, service, name, maxPrice, limit, offset } = input
  const conditions = [
    Prisma.sql`s.listed AND s.live`,
    service !== undefined && (service < 2n ** 63n ? Prisma.sql`s.id = ${service}` : Prisma.sql`false`),
    name !== undefined && (name.includes('\0') ? Prisma.sql`false` : Prisma.sql`t.name = ${name}`),
    maxPrice !== undefined && Prisma.sql`s.price <= ${maxPrice.toString()}::numeric`,
  ].filter((condition) => !!condition)
  const found = await findTools(
    db,
    Prisma.join(conditions, ' AND '),
    await understand(db, q),
    offset + limit + 1,
  )
  const { tools, services } = await readTools(db, found.slice(offset, offset + limit))
  const cards = new Map(services.map((row) => [row.id, toCard(row)]))
  return {
    tools: tools.flatMap((tool) => {
      const card = cards.get(tool.serviceId)
      if (!card) return []
      const { id, name, category, endpoint, price, rating, payers, latencyMs, failureRate } = card
      const standing = { price, rating, payers, latencyMs, failureRate }
      return [{ serviceId: id, serviceName: name, category, endpoint, ...standing, ...toWireTool(tool) }]
    }),
    next: found.length > offset + limit ? offset + limit : null,
  }
}

type Key = Pick<Tool, 'serviceId' | 'name'>

/** The tools in the keys' order, and their services. */
export async function readTools(db: Database, page: Key[]): Promise<{ tools: Tool[]; services: Service[] }> {
  const [tools, services] = await Promise.all([
    db.$queryRaw<Tool[]>`
      SELECT ${columns} FROM unnest(${page.map((key) => key.serviceId)}::bigint[], ${page.map((key) => key.name)}::text[])
        WITH ORDINALITY AS k("serviceId", name, place) JOIN "Tool" t USING ("serviceId", name) ORDER BY place`,
    db.service.findMany({ where: { id: { in: [...new Set(page.map((key) => key.serviceId))] } } }),
  ])
  return { tools, services }
}

/** The best `count` tools `t`, of services `s`, that pass the filter. */
export async function findTools(
  db: Database,
  filter: Prisma.Sql,
  query: Query | undefined,
  count: number,
): Promise<Key[]> {
  const walk = (condition: Prisma.Sql): Promise<Key[]> => db.$queryRaw`
    SELECT t."serviceId", t.name FROM "Tool" t JOIN "Service" s ON s.id = t."serviceId"
    WHERE ${filter} AND ${condition} ORDER BY ${bestFirst} LIMIT ${count}`
  if (!query) return walk(Prisma.sql`true`)

  async function having(column: Prisma.Sql, words: Prisma.Sql): Promise<Key[]> {
    // A row of nulls says that there were more than a few.
    const matches = await db.$queryRaw<Key[]>`
      WITH t AS (SELECT "serviceId", name, position FROM "Tool" WHERE ${column} @@ ${byIndex(words)} LIMIT ${fewMatches})
      (SELECT t."serviceId", t.name FROM t JOIN "Service" s ON s.id = t."serviceId"
        WHERE ${filter} AND (SELECT count(*) FROM t) < ${fewMatches} ORDER BY ${bestFirst} LIMIT ${count})
      UNION ALL SELECT NULL, NULL WHERE (SELECT count(*) FROM t) = ${fewMatches}`
    return matches[0]?.name === null ? walk(Prisma.sql`${column} @@ ${words}`) : matches
  }
  const named = await having(Prisma.sql`"titleWords"`, query.all)
  if (named.length === count) return named
  const found = [...named, ...(await having(Prisma.sql`"allWords"`, query.all))]
  if (found.length > 0 || query.each.length === 1) {
    return [...new Map(found.map((key) => [`${key.serviceId} ${key.name}`, key])).values()]
  }

  // No tool has every word. One that has any uncommon word is sure to be among these.
  const candidates = query.each.map(
    (word) => Prisma.sql`(SELECT "serviceId", name, position, ${closeness(query)} AS fit FROM "Tool" t
      WHERE "allWords" @@ ${byIndex(word)} LIMIT ${fewMatches})`,
  )
  return db.$queryRaw`
    SELECT t."serviceId", t.name FROM (${Prisma.join(candidates, ' UNION ')}) t JOIN "Service" s ON s.id = t."serviceId"
    WHERE ${filter} ORDER BY fit DESC, ${bestFirst} LIMIT ${count}`
}

export function toWireTool(tool: Tool): Wire.Tool {
  return {
    name: tool.name,
    ...(tool.title && { title: tool.title }),
    description: tool.description,
    inputSchema: JSON.parse(tool.inputSchema),
    ...(tool.outputSchema && { outputSchema: JSON.parse(tool.outputSchema) }),
    annotations: { readOnlyHint: tool.readOnly, idempotentHint: tool.idempotent },
  }
}
