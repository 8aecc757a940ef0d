import type * as Market from '../../sdk/protocol/Market.ts'
import { understand } from '../catalogue/query.ts'
import { wordsOf } from '../catalogue/words.ts'
import { type Database, Prisma } from '../database.ts'

const unrated = 70

/** A tool rated twice as well may cost four times as much. A hundredth of a cent is added, as some are free. */
function worth({ rating, failureRate, price }: Market.Tool): number {
  return ((rating ?? unrated) * (1 - (failureRate ?? 0))) / Math.sqrt(Number(price) + 100)
}

/**
 * Those of the tools that a description may mean, best first. Nobody judges the results, so a cheap tool
 * that does something else must not get in: only those with the most of its words do, and with more than half.
 */
export async function shortlist(
  db: Database,
  description: string,
  tools: Market.Tool[],
): Promise<Market.Tool[]> {
  const query = tools.length > 0 ? await understand(db, description) : undefined
  if (!query) return []
  const points = query.each.map((word) => Prisma.sql`(t."allWords" @@ ${word})::int`)
  const rows = await db.$queryRaw<{ words: number | null }[]>`
    SELECT ${Prisma.join(points, ' + ')} AS words
    FROM unnest(${tools.map((tool) => tool.serviceId)}::bigint[], ${tools.map((tool) => tool.name)}::text[])
      WITH ORDINALITY AS k("serviceId", name, place) LEFT JOIN "Tool" t USING ("serviceId", name) ORDER BY place`
  const most = Math.max(...rows.map(({ words }) => words ?? 0))
  if (most * 2 <= query.each.length) return []
  // Of two tools with the same words, "HTML to Markdown" means the one that has them in that order.
  const isQuoted = ({ name }: Market.Tool): number =>
    Number(wordsOf(description).join(' ').includes(wordsOf(name).join(' ')))
  return tools
    .filter((_tool, index) => rows[index]?.words === most)
    .sort((a, b) => worth(b) - worth(a) || isQuoted(b) - isQuoted(a))
}
