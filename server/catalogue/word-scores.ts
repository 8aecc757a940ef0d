import { type Database, Prisma } from '../database.ts'
import { byIndex, type Query } from './query.ts'

/** How the service `s` fits a search. */
export interface Scores {
  /** How many of the words it has, and how many of those are in its names. */
  words: Prisma.Sql
  titled: Prisma.Sql
  /** The condition that it has at least this many, unless no service does. */
  having(count: number): Prisma.Sql | undefined
}

/** Up to this many services are looked up one by one. More are found sooner by reading them all. */
const fewServices = 500

/**
 * A common word is in thousands of services, and PostgreSQL takes longer to group such lists than to find them.
 * So they are counted here, into a byte for each service, and the registry's ids have no gaps to waste bytes on.
 */
export async function scoreServices(db: Database, query: Query): Promise<Scores> {
  const [words, titled] = await Promise.all([
    countWords(db, Prisma.sql`"allWords"`, query),
    countWords(db, Prisma.sql`"titleWords"`, query),
  ])
  return {
    words: byteOfService(words),
    titled: byteOfService(titled),
    having(count) {
      const ids: number[] = []
      words.forEach((has, id) => {
        if (has >= count) ids.push(id)
      })
      if (ids.length > fewServices) return Prisma.sql`${byteOfService(words)} >= ${count}`
      return ids.length > 0 ? Prisma.sql`s.id = ANY(${ids}::bigint[])` : undefined
    },
  }
}

async function countWords(db: Database, column: Prisma.Sql, { each }: Query): Promise<Uint8Array> {
  const lists = each.map(
    (word) =>
      Prisma.sql`SELECT "serviceId"::int AS id FROM "ServiceWords" WHERE ${column} @@ ${byIndex(word)}`,
  )
  const [{ ids, highest }] = await db.$queryRaw<[{ ids: Uint8Array; highest: number }]>`
    SELECT coalesce(string_agg(int4send(id), ''), '') AS ids, coalesce(max(id), 0) AS highest
    FROM (${Prisma.join(lists, ' UNION ALL ')}) lists`
  const [view, counts] = [new DataView(ids.buffer, ids.byteOffset, ids.length), new Uint8Array(highest + 1)]
  for (let offset = 0; offset < ids.length; offset += 4) {
    const id = view.getInt32(offset)
    counts[id] = (counts[id] ?? 0) + 1
  }
  return counts
}

function byteOfService(bytes: Uint8Array): Prisma.Sql {
  return Prisma.sql`CASE WHEN s.id < ${bytes.length} THEN get_byte(${bytes}, s.id::int) ELSE 0 END`
}
