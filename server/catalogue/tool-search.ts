import type * as Market from '../../sdk/protocol/Market.ts'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import { type Database, Prisma } from '../database.ts'
import type { Service, Tool } from '../generated/client.ts'
import { toCard } from './card.ts'
import { findTools, type ToolKey } from './find-tools.ts'
import { understand } from './query.ts'

const columns = Prisma.sql`t."serviceId", t.name, t.title, t.description, t."inputSchema", t."outputSchema",
  t."readOnly", t.idempotent, t.position`

/** Live tools, best first. */
export async function searchTools(db: Database, input: Market.ToolQuery): Promise<Market.ToolPage> {
  const { q, service, name, maxPrice, limit, offset } = input
  if (name?.includes('\0')) return { tools: [], next: null }
  const conditions = [
    Prisma.sql`s.listed AND s.live`,
    service !== undefined && (service < 2n ** 63n ? Prisma.sql`s.id = ${service}` : Prisma.sql`false`),
    maxPrice !== undefined && Prisma.sql`s.price <= ${maxPrice.toString()}::numeric`,
  ].filter((condition) => !!condition)
  const query = await understand(db, q)
  const found = await findTools(db, {
    services: Prisma.join(conditions, ' AND '),
    name,
    query,
    offset,
    limit: limit + 1,
  })
  const { tools, services } = await readTools(db, found.slice(0, limit))
  const cards = new Map(services.map((row) => [row.id, toCard(row)]))
  return {
    tools: tools.flatMap((tool) => {
      const card = cards.get(tool.serviceId)
      if (!card) return []
      const { id, name, category, endpoint, price, rating, payers, latencyMs, failureRate } = card
      const standing = { price, rating, payers, latencyMs, failureRate }
      return [{ serviceId: id, serviceName: name, category, endpoint, ...standing, ...toWireTool(tool) }]
    }),
    next: found.length > limit ? offset + limit : null,
  }
}

/** The tools in the keys' order, and their services. */
export async function readTools(
  db: Database,
  page: ToolKey[],
): Promise<{ tools: Tool[]; services: Service[] }> {
  const [tools, services] = await Promise.all([
    db.$queryRaw<Tool[]>`
      SELECT ${columns} FROM unnest(${page.map((key) => key.serviceId)}::bigint[], ${page.map((key) => key.name)}::text[])
        WITH ORDINALITY AS k("serviceId", name, place) JOIN "Tool" t USING ("serviceId", name) ORDER BY place`,
    db.service.findMany({ where: { id: { in: [...new Set(page.map((key) => key.serviceId))] } } }),
  ])
  return { tools, services }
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
