import type pg from 'pg'
import type { Journal, Json } from '../../sdk/client/journal.ts'

interface Entry {
  value?: Json
  version?: string
}

const where = 'WHERE book = $1 AND key = $2'
const statements = {
  get: `SELECT value, version FROM "JournalEntry" ${where}`,
  list: 'SELECT key, value, version FROM "JournalEntry" WHERE book = $1 AND starts_with(key, $2)',
  insert:
    'INSERT INTO "JournalEntry" (book, key, value, version) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING',
  replace: `UPDATE "JournalEntry" SET value = $3, version = $4 ${where} AND version = $5`,
  remove: `DELETE FROM "JournalEntry" ${where} AND version = $3`,
}

/**
 * A journal that any number of workers share. An update is a compare-and-swap against the entry as it was last
 * seen, so it usually takes one round trip. `bookOf` says where a key, or a prefix of keys, is kept.
 */
export function postgresJournal(pool: pg.Pool, bookOf: (key: string) => string): Journal {
  const seen = new Map<string, Entry>()
  const ask = (name: keyof typeof statements, key: string, ...values: string[]): Promise<pg.QueryResult> =>
    pool.query({ name: `journal ${name}`, text: statements[name], values: [bookOf(key), key, ...values] })

  function remember(key: string, row?: { value: string; version: string }): Entry {
    const known = seen.get(key)
    if (known && known.version === row?.version) return known
    const entry = row ? { value: JSON.parse(row.value), version: row.version } : {}
    seen.set(key, entry)
    return entry
  }

  const read = async (key: string): Promise<Entry> => remember(key, (await ask('get', key)).rows[0])

  async function swap(key: string, before: Entry, value: Json | undefined): Promise<boolean> {
    const version = value === undefined ? undefined : crypto.randomUUID()
    const name = !version ? 'remove' : before.version ? 'replace' : 'insert'
    const values = [JSON.stringify(value), version, before.version].filter((each) => each !== undefined)
    const isDone = (await ask(name, key, ...values)).rowCount === 1
    if (isDone) seen.set(key, { value, version })
    return isDone
  }

  return {
    get: async (key) => (await read(key)).value,
    list: async (prefix) =>
      (await ask('list', prefix)).rows.map((row) => [row.key, remember(row.key, row).value as Json]),
    async update(key, change) {
      for (let guess = seen.get(key); ; guess = undefined) {
        const entry = guess ?? (await read(key))
        let value: Json | undefined
        try {
          value = change(entry.value)
        } catch (error) {
          if (guess) continue
          throw error
        }
        // Only a swap proves a guess right, so an entry that is left alone must have been read just now.
        if (value === entry.value ? !guess : await swap(key, entry, value)) return value
      }
    },
    flush: async () => {},
  }
}
