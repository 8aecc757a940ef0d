import * as z from 'zod'
import { type Database, Prisma } from '../database.ts'
import { type Card, toCard } from './card.ts'
import { byIndex, closeness, type Query, understand } from './query.ts'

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
    category !== undefined && Prisma.sql`s.category = ${category.replaceAll('\0', '')}`,
    maxPrice !== undefined && Prisma.sql`s.price <= ${maxPrice.toString()}::numeric`,
    minRating !== undefined && minRating > 0 && Prisma.sql`${rating} >= ${minRating}::numeric`,
    live && Prisma.sql`s.live`,
  ].filter((condition) => !!condition)
  const relevance = query ? Prisma.sql`words DESC, s.live DESC, titled DESC,` : Prisma.empty
  // `+ 0` rules out one index look-up a hit, which for a common word is slower than reading all the services.
  const [found] = await db.$queryRaw<[{ ids: bigint[]; total: number }]>`
    WITH s AS (
      SELECT s.id, s.rank, s.live, s.price, s.calls, s."latencyMs", s."ratingSum", s."ratingWeight"
        ${query ? Prisma.sql`, words, titled` : Prisma.empty}
      FROM "Service" s ${query ? Prisma.sql`JOIN (${hits(query, need)}) hits ON hits.id = s.id + 0` : Prisma.empty}
      WHERE ${Prisma.join(conditions, ' AND ')}
    )
    SELECT (SELECT count(*)::int FROM s) AS total, ARRAY(
      SELECT id FROM s ORDER BY ${sort === 'best' ? relevance : orders[sort]} s.rank DESC, s.id
      LIMIT ${pageSize} OFFSET ${(page - 1) * pageSize}
    ) AS ids`
  return found
}

/** The services that match, with how many of the words each has, and how many of those are in its names. */
function hits(query: Query, need: 'all' | 'any'): Prisma.Sql {
  const lookUp = (column: 'allWords' | 'titleWords', word: Prisma.Sql): Prisma.Sql => Prisma.sql`
    SELECT "serviceId" AS id, ${Prisma.raw(`${column === 'titleWords'}`)} AS "inTitle" FROM "ServiceWords"
    WHERE ${Prisma.raw(`"${column}"`)} @@ ${byIndex(word)}`
  const lists = [
    ...(need === 'all' ? [query.all] : query.each).map((word) => lookUp('allWords', word)),
    ...query.each.map((word) => lookUp('titleWords', word)),
  ]
  return Prisma.sql`
    SELECT id, count(*) FILTER (WHERE NOT "inTitle") AS words, count(*) FILTER (WHERE "inTitle") AS titled
    FROM (${Prisma.join(lists, ' UNION ALL ')}) lists GROUP BY id HAVING NOT bool_and("inTitle")`
}
