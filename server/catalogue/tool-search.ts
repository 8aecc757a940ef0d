import type * as Market from '../../sdk/protocol/Market.ts'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import { type Database, Prisma } from '../database.ts'
import type { Tool } from '../generated/client.ts'
import { toCard } from './card.ts'
import { closeness, type Query, understand } from './query.ts'

const columns = Prisma.sql`t."serviceId", t.name, t.title, t.description, t."inputSchema", t."outputSchema",
  t."readOnly", t.idempotent, t.position`
const bestFirst = Prisma.sql`s.rank DESC, s.id, t.position`

/** When no tool has every word, this many of the best ranked are considered for each word. */
const candidatesPerWord = 100

/** Live tools: first those named by the search, then those that have all its words, each lot by rank. */
export async function searchTools(db: Database, input: Market.ToolQuery): Promise<Market.ToolPage> {
  const { q, service, name, maxPrice, limit, offset } = input
  const conditions = [
    Prisma.sql`s.listed AND s.live`,
    service !== undefined && (service < 2n ** 63n ? Prisma.sql`s.id = ${service}` : Prisma.sql`false`),
    name !== undefined && (name.includes('\0') ? Prisma.sql`false` : Prisma.sql`t.name = ${name}`),
    maxPrice !== undefined && Prisma.sql`s.price <= ${maxPrice.toString()}::numeric`,
  ].filter((condition) => !!condition)
  const from = Prisma.sql`FROM "Tool" t JOIN "Service" s ON s.id = t."serviceId"
    WHERE ${Prisma.join(conditions, ' AND ')}`
  const found = await find(db, from, await understand(db, q), offset + limit + 1)
  const page = found.slice(offset, offset + limit)
  const [tools, services] = await Promise.all([
    db.$queryRaw<Tool[]>`
      SELECT ${columns} FROM unnest(${page.map((key) => key.serviceId)}::bigint[], ${page.map((key) => key.name)}::text[])
        WITH ORDINALITY AS k("serviceId", name, place) JOIN "Tool" t USING ("serviceId", name) ORDER BY place`,
    db.service.findMany({ where: { id: { in: [...new Set(page.map((key) => key.serviceId))] } } }),
  ])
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

/** Each step lets PostgreSQL walk services in rank order and stop early, however many tools match. */
async function find(db: Database, from: Prisma.Sql, query: Query | undefined, count: number): Promise<Key[]> {
  const top = (condition: Prisma.Sql, limit: number): Prisma.Sql =>
    Prisma.sql`(SELECT t."serviceId", t.name ${from} AND ${condition} ORDER BY ${bestFirst} LIMIT ${limit})`
  if (!query) return db.$queryRaw(top(Prisma.sql`true`, count))

  const isNamed = Prisma.sql`t."titleWords" @@ ${query.all}`
  const found = await db.$queryRaw<Key[]>(top(isNamed, count))
  if (found.length < count) {
    const isDescribed = Prisma.sql`t."allWords" @@ ${query.all} AND NOT ${isNamed}`
    found.push(...(await db.$queryRaw<Key[]>(top(isDescribed, count - found.length))))
  }
  if (found.length > 0 || query.each.length === 1) return found

  const candidates = query.each.map((word) => top(Prisma.sql`t."allWords" @@ ${word}`, candidatesPerWord))
  return db.$queryRaw`
    SELECT t."serviceId", t.name FROM (${Prisma.join(candidates, ' UNION ')}) candidate
      JOIN "Tool" t USING ("serviceId", name) JOIN "Service" s ON s.id = t."serviceId"
    ORDER BY ${closeness(query)} DESC, ${bestFirst}
    LIMIT ${count}`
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
