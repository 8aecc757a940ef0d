import { type Database, Prisma } from '../database.ts'
import { wordsOf } from './words.ts'

/** A search as text search queries: one for each word, one that needs them all and one that needs any. */
export interface Query {
  each: Prisma.Sql[]
  all: Prisma.Sql
  any: Prisma.Sql
  /** The text of each word's query, and the way from such text to a query. */
  terms: string[]
  parse(source: string | Prisma.Sql): Prisma.Sql
  /** The search as it was understood, when a word was corrected. */
  corrected: string | null
}

const mostWords = 10

/** Completes each word from those that listings use, or corrects it if none starts so. Blank text is no query. */
export async function understand(db: Database, text: string): Promise<Query | undefined> {
  if (!text.trim()) return undefined
  const rows = await db.$queryRaw<{ word: string; isStopWord: boolean; completions: string[] }[]>`
    SELECT typed AS word, length(to_tsvector('english', typed)) = 0 AS "isStopWord", ARRAY(
      SELECT word FROM (SELECT word FROM "SearchWord" WHERE word >= typed ORDER BY word LIMIT 8) following
      WHERE word = typed OR (length(typed) >= 3 AND starts_with(word, typed))
    ) AS completions
    FROM unnest(${wordsOf(text).slice(0, 3 * mostWords)}::text[]) typed`
  const telling = rows.filter((row) => !row.isStopWord)
  const words = await Promise.all(
    (telling.length > 0 ? telling : rows).slice(0, mostWords).map(async ({ word, completions }) => ({
      word,
      completions,
      corrections: completions.length > 0 ? [] : await correct(db, word),
    })),
  )
  // A tool may well be named "now", so a search made only of stop words is taken literally.
  const language = Prisma.raw(telling.length > 0 ? `'english'` : `'simple'`)
  const parse = (source: string | Prisma.Sql): Prisma.Sql => Prisma.sql`to_tsquery(${language}, ${source})`
  const terms = words.map((w) => `(${[...new Set([w.word, ...w.completions, ...w.corrections])].join('|')})`)
  return {
    each: terms.length > 0 ? terms.map(parse) : [parse('')],
    all: parse(terms.join('&')),
    any: parse(terms.join('|')),
    terms,
    parse,
    corrected: words.some(({ corrections }) => corrections.length > 0)
      ? words.map(({ word, corrections }) => corrections[0] ?? word).join(' ')
      : null,
  }
}

/**
 * A query whose words the planner can't see, and so looks up in the index. Seeing a common word, it would rather
 * read every row's vector, which it takes to be cheap.
 */
export function byIndex(query: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`(SELECT ${query})`
}

/** How well the tool `t` fits: by the words that it has, and then by those in its name. */
export function closeness(query: Query): Prisma.Sql {
  const points = query.each.map(
    (word) =>
      Prisma.sql`CASE WHEN NOT t."allWords" @@ ${word} THEN 0 WHEN t."titleWords" @@ ${word} THEN 3 ELSE 2 END`,
  )
  return Prisma.join(points, ' + ')
}

/** The known words that are fewest slips away: one for a short word, two for a long one. A swap is one slip. */
async function correct(db: Database, typed: string): Promise<string[]> {
  if (typed.length < 3) return []
  const near = await db.$queryRaw<{ word: string; edits: number }[]>`
    SELECT word, edits FROM (
      SELECT word FROM "SearchWord"
      WHERE initial = left(${typed}, 1) AND abs(length(word) - length(${typed})) <= 2
      UNION SELECT word FROM "SearchWord" WHERE word % ${typed}
    ) alike, levenshtein_less_equal(word, ${typed}, 2) edits
    WHERE edits <= 2 ORDER BY edits, similarity(word, ${typed}) DESC, word LIMIT 200`
  const letters = (word: string): string => [...word].sort().join('')
  const oneSlip = near.filter(({ word, edits }) => edits === 1 || letters(word) === letters(typed))
  return (oneSlip.length > 0 || typed.length < 6 ? oneSlip : near).slice(0, 4).map(({ word }) => word)
}
