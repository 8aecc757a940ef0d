import { createHash } from 'node:crypto'
import { indexedWords } from '../catalogue/words.ts'
import { Prisma, type Transaction } from '../database.ts'
import type { Service } from '../generated/client.ts'
import { changesBetween, recordChanges } from './changes.ts'
import type { ListedTool } from './tool-list.ts'

/** Far above what an honest listing has; a text search vector can't pass 1 MB. */
const mostWords = 5000

/** Stemmed words, and the title's as they are, for a search that has only stop words. */
export const vectors = Prisma.sql`strip(to_tsvector('english', "titleText") || to_tsvector('simple', "titleText")),
  strip(to_tsvector('english', "allText") || to_tsvector('simple', "titleText"))`

type Described = Pick<Service, 'id' | 'name' | 'summary' | 'category'>

/** Of all that `storeContents` stores, so that an unchanged service costs no writes. */
export function hashContents(
  { name, summary, category }: Described,
  tools: ListedTool[] | undefined,
): string {
  return createHash('sha256')
    .update(JSON.stringify([name, summary, category, tools]))
    .digest('base64')
}

/** Replaces a service's tools and the words that it is found by, noting what the seller changed. */
export async function storeContents(db: Transaction, service: Described, tools: ListedTool[]): Promise<void> {
  const { id: serviceId, name, summary, category } = service
  const before = await db.tool.findMany({ where: { serviceId } })
  if (before.length > 0) await recordChanges(db, changesBetween(serviceId, before, tools))

  const text = (...parts: (string | null)[]): string =>
    indexedWords(...parts)
      .slice(0, mostWords)
      .join(' ')
  const rows = tools.map((tool) => ({
    ...tool,
    titleText: text(tool.name, tool.title),
    allText: text(tool.name, tool.title, name, category, tool.description),
  }))
  const titleText = text(name, category, ...rows.map((row) => row.titleText))
  const allText = text(titleText, summary, ...rows.map((row) => row.allText))

  await db.tool.deleteMany({ where: { serviceId } })
  await db.$executeRaw`
    INSERT INTO "Tool" ("serviceId", name, position, title, description, "inputSchema", "outputSchema",
      "readOnly", idempotent, "titleWords", "allWords")
    SELECT ${serviceId}, name, position, title, description, "inputSchema", "outputSchema",
      "readOnly", idempotent, ${vectors}
    FROM json_to_recordset(${JSON.stringify(rows)}::json) AS given(name text, position int, title text,
      description text, "inputSchema" text, "outputSchema" text, "readOnly" bool, idempotent bool,
      "titleText" text, "allText" text)`
  await db.$executeRaw`
    INSERT INTO "ServiceWords" ("serviceId", "titleWords", "allWords")
    SELECT ${serviceId}, ${vectors} FROM (SELECT ${titleText}::text AS "titleText", ${allText}::text AS "allText") given
    ON CONFLICT ("serviceId") DO UPDATE SET "titleWords" = excluded."titleWords", "allWords" = excluded."allWords"`
  // In order, so that two listings which share new words can't deadlock.
  await db.$executeRaw`
    INSERT INTO "SearchWord" (word, initial)
    SELECT word, left(word, 1) FROM unnest(string_to_array(${allText}, ' ')) word ORDER BY word ON CONFLICT DO NOTHING`
  await forgetWords(db, before, allText)
}

/** A word that no listing uses any more would pass for a right spelling, and a seller could pile them up. */
async function forgetWords(db: Transaction, before: ListedTool[], allText: string): Promise<void> {
  const kept = new Set(allText.split(' '))
  const dropped = before
    .flatMap((tool) => indexedWords(tool.name, tool.title, tool.description))
    .filter((word) => !kept.has(word))
  // Counted, as NOT EXISTS would have the planner scan the vectors in hope of an early match.
  await db.$executeRaw`
    DELETE FROM "SearchWord" WHERE word = ANY(${dropped}::text[]) AND 0 = (
      SELECT count(*) FROM "ServiceWords" WHERE "allWords" @@ plainto_tsquery('english', word))`
}
