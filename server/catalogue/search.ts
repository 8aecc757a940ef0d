import * as z from 'zod'
import { type Database, Prisma } from '../database.ts'
import { type Card, toCard } from './card.ts'
import { closeness, matchCount, type Query, understand } from './query.ts'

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
  let found = await findIds(db, input, query, 'all')
  if (found.total === 0 && query && query.each.length > 1) found = await findIds(db, input, query, 'any')
  const { ids, total } = found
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

async function findIds(
  db: Database,
  { category, maxPrice, minRating, live, sort, page }: Input,
  query: Query | undefined,
  need: 'all' | 'any',
): Promise<{ ids: bigint[]; total: number }> {
  const conditions = [
    Prisma.sql`s.listed`,
    query && Prisma.sql`w."allWords" @@ ${query[need]}`,
    category !== undefined && Prisma.sql`s.category = ${category.replaceAll('\0', '')}`,
    maxPrice !== undefined && Prisma.sql`s.price <= ${maxPrice.toString()}::numeric`,
    minRating !== undefined && minRating > 0 && Prisma.sql`${rating} >= ${minRating}::numeric`,
    live && Prisma.sql`s.live`,
  ].filter((condition) => !!condition)
  const relevance = query
    ? Prisma.sql`${need === 'any' ? Prisma.sql`${matchCount('w."allWords"', query)} DESC,` : Prisma.empty}
        s.live DESC, ${matchCount('w."titleWords"', query)} DESC,`
    : Prisma.empty
  const from = Prisma.sql`FROM "Service" s
    ${query ? Prisma.sql`JOIN "ServiceWords" w ON w."serviceId" = s.id` : Prisma.empty}
    WHERE ${Prisma.join(conditions, ' AND ')}`
  const [found] = await db.$queryRaw<[{ ids: bigint[] | null; total: number }]>`
    SELECT count(*)::int AS total, (
      array_agg(s.id ORDER BY ${sort === 'best' ? relevance : orders[sort]} s.rank DESC, s.id)
    )[${(page - 1) * pageSize + 1}::int : ${page * pageSize}::int] AS ids ${from}`
  return { ids: found.ids ?? [], total: found.total }
}
