import { type Database, Prisma } from '../database.ts'
import type { Tool } from '../generated/client.ts'
import { byIndex, closeness, type Query } from './query.ts'

export type ToolKey = Pick<Tool, 'serviceId' | 'name'>

export interface ToolSearch {
  /** What the service `s` must pass. */
  services: Prisma.Sql
  /** A tool's exact name. */
  name?: string
  query: Query | undefined
  offset: number
  limit: number
}

const bestFirst = Prisma.sql`rank DESC, "serviceId", position`

/** A search that no tool fits whole reads this many services. A word is common if 15 of their tools are named by it. */
const [sampled, common] = [150, 15]

/** Tools named by the search, then those that have all its words, each lot by rank; or else those that fit best. */
export async function findTools(db: Database, search: ToolSearch): Promise<ToolKey[]> {
  const { query, offset } = search
  if (!query) return byRank(db, search)
  const whole = await withEveryWord(db, search, query)
  if (whole.length > 0 || query.each.length === 1) return whole
  const isPastTheEnd =
    offset > 0 && (await withEveryWord(db, { ...search, offset: 0, limit: 1 }, query)).length > 0
  return isPastTheEnd ? [] : withSomeWords(db, search, query)
}

function isNamed({ name }: ToolSearch): Prisma.Sql {
  return name === undefined ? Prisma.sql`true` : Prisma.sql`t.name = ${name}`
}

/** The tools `t`, of services `s`, that pass the search's filters. */
function eligible(search: ToolSearch): Prisma.Sql {
  return Prisma.sql`"Tool" t JOIN "Service" s ON s.id = t."serviceId" WHERE ${search.services} AND ${isNamed(search)}`
}

/**
 * The tables `top`, of the best ranked services, and `best`, of their tools that match. The index gives every
 * match at once, which is slow for common words, and for those `best` already holds the answer.
 */
function sample(search: ToolSearch, services: number, words: Prisma.Sql, facts: Prisma.Sql): Prisma.Sql {
  // OFFSET keeps the planner from turning this into a search of the index.
  return Prisma.sql`
    top AS (SELECT id, rank FROM "Service" s WHERE ${search.services} ORDER BY rank DESC, id LIMIT ${services}),
    best AS (
      SELECT found.* FROM top, LATERAL (
        SELECT "serviceId", name, position, rank, ${facts} FROM "Tool" t
        WHERE "serviceId" = top.id AND "allWords" @@ ${words} AND ${isNamed(search)} OFFSET 0
      ) found)`
}

/** Whether there may be services beyond `top`. */
function hasMore(services: number): Prisma.Sql {
  return Prisma.sql`(SELECT count(*) = ${services} FROM top)`
}

/** Whole services are skipped by their count of tools, so that the last page costs little more than the first. */
function byRank(db: Database, search: ToolSearch): Promise<ToolKey[]> {
  const { services, name, offset, limit } = search
  if (offset === 0 || name !== undefined) {
    return db.$queryRaw`
      SELECT "serviceId", t.name FROM ${eligible(search)} ORDER BY rank DESC, s.id, position OFFSET ${offset} LIMIT ${limit}`
  }
  return db.$queryRaw`
    SELECT "serviceId", name FROM (
      SELECT * FROM (
        SELECT id, "toolCount", sum("toolCount") OVER (ORDER BY rank DESC, id ROWS UNBOUNDED PRECEDING) AS through
        FROM "Service" s WHERE ${services} AND "toolCount" > 0 ORDER BY rank DESC, id
      ) counted WHERE through > ${offset} LIMIT ${limit}
    ) s JOIN "Tool" ON "serviceId" = id, LATERAL (SELECT through - "toolCount" + position AS place) placed
    WHERE place >= ${offset} ORDER BY place LIMIT ${limit}`
}

function withEveryWord(db: Database, search: ToolSearch, { all }: Query): Promise<ToolKey[]> {
  const { offset, limit } = search
  // With ten tools to a service, this is where reading on starts to cost more than the index would.
  const services = Math.ceil(30 * Math.sqrt(offset + limit))
  const named = Prisma.sql`"titleWords" @@ ${all} AS named`
  const indexed = (column: Prisma.Sql, passes = Prisma.sql`true`): Prisma.Sql => Prisma.sql`
    SELECT "serviceId", t.name, position, rank, ${named} FROM ${eligible(search)}
      AND ${column} @@ ${byIndex(all)} AND ${hasMore(services)}
      AND (SELECT count(*) < ${offset + limit} FROM best WHERE ${passes})`
  return db.$queryRaw`
    WITH ${sample(search, services, all, named)}
    SELECT "serviceId", name FROM (
      TABLE best UNION ${indexed(Prisma.sql`"titleWords"`, Prisma.sql`named`)} UNION ${indexed(Prisma.sql`"allWords"`)}
    ) found ORDER BY named DESC, ${bestFirst} OFFSET ${offset} LIMIT ${limit}`
}

/**
 * The best ranked tools make a page, and the index is asked only for what could beat its last: tools with more of
 * the words, or with words in their names. One common word in a name is left to the best ranked to supply.
 */
function withSomeWords(db: Database, search: ToolSearch, query: Query): Promise<ToolKey[]> {
  const { offset, limit } = search
  const { terms, parse, each, any } = query
  const words = Prisma.join(
    each.map((word) => Prisma.sql`("allWords" @@ ${word})::int`),
    ' + ',
  )
  const named = Prisma.join(each.map((word) => Prisma.sql`"titleWords" @@ ${word}`))
  const facts = Prisma.sql`${closeness(query)} AS fit, ${words} AS words, ARRAY[${named}] AS named`
  const atEndOfPage = (column: Prisma.Sql): Prisma.Sql =>
    Prisma.sql`coalesce((SELECT ${column} FROM best ORDER BY 1 DESC OFFSET ${offset + limit - 1} LIMIT 1), 0)`
  const thresholds = terms.map((_, index) => atLeast(index + 1, terms))
  const moreWords = parse(Prisma.sql`(${thresholds}::text[])[${atEndOfPage(Prisma.sql`words`)} + 1]`)
  const uncommon = terms.map(
    (term, index) =>
      Prisma.sql`CASE WHEN count(*) FILTER (WHERE named[${index + 1}]) < ${common} THEN ${term} END`,
  )
  const inName = parse(
    Prisma.sql`(SELECT concat_ws('|', ${thresholds[1]}::text, ${Prisma.join(uncommon)}) FROM best)`,
  )
  return db.$queryRaw`
    WITH ${sample(search, sampled, any, facts)}
    SELECT "serviceId", name FROM (
      (SELECT "serviceId", name, position, rank, fit FROM best ORDER BY fit DESC, ${bestFirst} LIMIT ${offset + limit})
      UNION SELECT "serviceId", t.name, position, rank, ${closeness(query)} FROM ${eligible(search)} AND ${hasMore(sampled)}
        AND ("allWords" @@ ${byIndex(moreWords)} OR "titleWords" @@ ${byIndex(inName)})
        AND ${closeness(query)} > ${atEndOfPage(Prisma.sql`fit`)}
    ) found ORDER BY fit DESC, ${bestFirst} OFFSET ${offset} LIMIT ${limit}`
}

/** The text of a query that needs any `count` of the terms. */
function atLeast(count: number, terms: string[]): string {
  if (count === 1) return terms.join('|')
  if (count === terms.length) return terms.join('&')
  const [first, ...rest] = terms
  return `${first}&(${atLeast(count - 1, rest)})|${atLeast(count, rest)}`
}
