import * as z from 'zod'
import { type Database, Prisma } from '../database.ts'
import { type Card, toCard } from './card.ts'
import { closeness, type Query, understand } from './query.ts'
import { scoreServices } from './word-scores.ts'

const pageSize = 24
const toolsOnCard = 6

export const searchInput = z.object({
  q: z.string().max(1000).default(''),
  category: z.string().max(200).optional(),
  maxPrice: z.bigint().nonnegative().optional(),
  minRating: z.number().min(0).max(100).optional(),
  /** Only those that answered their last probe. */
  live: z.boolean().default(false),
  sort: z.enum(['best', 'rating', 'price', 'calls', 'latency', 'newest']).default('best'),
  page: z.int().min(1).max(100_000).default(1),
})

type Input = z.output<typeof searchInput>

export interface SearchResult {
  /** Each with its first few tools, those that match first. */
  services: (Card & { operatorName: string | null; tools: CardTool[] })[]
  total: number
  page: number
  pages: number
  /** The search as it was understood, when a word was corrected. */
  corrected: string | null
}

interface CardTool {
  name: string
  description: string
  matches: boolean
}

const rating = Prisma.sql`(s."ratingSum" / nullif(s."ratingWeight", 0))`

const orders: Record<Exclude<Input['sort'], 'best'>, Prisma.Sql> = {
  rating: Prisma.sql`${rating} DESC NULLS LAST, s."ratingWeight" DESC,`,
  price: Prisma.sql`s.price,`,
  calls: Prisma.sql`s.calls DESC,`,
  latency: Prisma.sql`s.live DESC, s."latencyMs",`,
  newest: Prisma.sql`s.id DESC,`,
}

/** Services that have every word of the search; or, when none has, those that have the most. */
export async function searchServices(db: Database, input: Input): Promise<SearchResult> {
  const query = await understand(db, input.q)
  const { ids, total } = await findMatches(db, input, query)
  const [services, tools] = await Promise.all([
    db.service.findMany({ where: { id: { in: ids } }, include: { operator: { select: { name: true } } } }),
    db.$queryRaw<(CardTool & { serviceId: bigint })[]>`
      SELECT t.* FROM unnest(${ids}::bigint[]) id, LATERAL (
        SELECT "serviceId", name, left(description, 200) AS description,
          ${query ? Prisma.sql`"allWords" @@ ${query.any}` : Prisma.sql`false`} AS matches
        FROM "Tool" t WHERE "serviceId" = id
        ORDER BY ${query ? Prisma.sql`${closeness(query)} DESC,` : Prisma.empty} position
        LIMIT ${toolsOnCard}
      ) t`,
  ])
  return {
    services: services
      .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
      .map((service) => ({
        ...toCard(service),
        operatorName: service.operator.name,
        tools: tools.flatMap(({ serviceId, ...tool }) => (serviceId === service.id ? [tool] : [])),
      })),
    total,
    page: input.page,
    pages: Math.ceil(total / pageSize),
    corrected: query?.corrected ?? null,
  }
}

interface Found {
  ids: bigint[]
  total: number
}

async function findMatches(db: Database, input: Input, query: Query | undefined): Promise<Found> {
  if (!query) return findIds(db, input, Prisma.sql`true`, Prisma.empty)
  const { words, titled, having } = await scoreServices(db, query)
  for (const needed of new Set([query.each.length, 1])) {
    const matches = having(needed)
    const found =
      matches && (await findIds(db, input, matches, Prisma.sql`${words} DESC, s.live DESC, ${titled} DESC,`))
    if (found?.total) return found
  }
  return { ids: [], total: 0 }
}

async function findIds(
  db: Database,
  { category, maxPrice, minRating, live, sort, page }: Input,
  matches: Prisma.Sql,
  relevance: Prisma.Sql,
): Promise<Found> {
  const conditions = [
    Prisma.sql`s.listed AND ${matches}`,
    category !== undefined && Prisma.sql`s.category = ${category.replaceAll('\0', '')}`,
    maxPrice !== undefined && Prisma.sql`s.price <= ${maxPrice.toString()}::numeric`,
    minRating !== undefined && minRating > 0 && Prisma.sql`${rating} >= ${minRating}::numeric`,
    live && Prisma.sql`s.live`,
  ].filter((condition) => !!condition)
  const [found] = await db.$queryRaw<[Found]>`
    WITH s AS NOT MATERIALIZED (SELECT * FROM "Service" s WHERE ${Prisma.join(conditions, ' AND ')})
    SELECT (SELECT count(*)::int FROM s) AS total, ARRAY(
      SELECT id FROM s ORDER BY ${sort === 'best' ? relevance : orders[sort]} s.rank DESC, s.id
      LIMIT ${pageSize} OFFSET ${(page - 1) * pageSize}
    ) AS ids`
  return found
}
