import { setTimeout } from 'node:timers/promises'
import pg from 'pg'
import type { Logger } from '../../log.ts'
import { StoreError } from '../snapshot.ts'
import { definition, format, schemaName } from './schema.ts'

export type Query = <Row extends object>(text: string, values?: unknown[]) => Promise<Row[]>

/** A node's tables in PostgreSQL. Whatever goes wrong on the way rejects with a `StoreError`. */
export interface Postgres {
  /** Made with the tables, so that an emptied or mistaken database can be told from the right one. */
  id: string
  /** Host and database, with no password. */
  name: string
  query: Query
  transaction<T>(work: (query: Query) => Promise<T>): Promise<T>
  /** Hears a channel until `close`. What is said while the server is away is missed. */
  listen(channel: string, hear: (payload: string) => void): void
  close(): Promise<void>
}

/**
 * Whatever the server's defaults are, a commit is durable and each statement sees those before it. The tables
 * change size too fast for their statistics, and a plan that is made while one is small is kept.
 */
const sessionSettings = `
  SET search_path = ${schemaName};
  SET default_transaction_isolation = 'read committed';
  SET idle_in_transaction_session_timeout = '30s';
  SET enable_seqscan = off;
  SET jit = off;
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

const ignore = (): void => {}

/** Makes the tables if the database has none. */
export async function connect(url: string, log: Logger): Promise<Postgres> {
  const name = nameOf(url)
  const config = {
    connectionString: url,
    fallback_application_name: 'farebox node',
    connectionTimeoutMillis: 5000,
    query_timeout: 30_000,
    keepAlive: true,
  }
  // A connection that breaks also says so to whoever uses it next.
  const pool = new pg.Pool({
    ...config,
    max: 6,
    onConnect: (client) => client.on('error', ignore).query(sessionSettings),
  }).on('error', ignore)
  const closing = new AbortController()
  let state: 'starting' | 'up' | 'down' = 'starting'

  function fail(cause: Error): never {
    if (state === 'up' && !closing.signal.aborted) {
      log.error({ err: cause }, 'the database failed; calls are refused, free, until it answers')
      state = 'down'
    }
    const why = cause.message || (cause as NodeJS.ErrnoException).code
    throw new StoreError(`The database at ${name} can't be used: ${why}`, { cause })
  }

  function queryOn(client: pg.Pool | pg.PoolClient): Query {
    return async (text, values) => {
      const { rows } = await client.query(text, values).catch(fail)
      if (state === 'down') {
        log.info('the database answers again')
        state = 'up'
      }
      return rows
    }
  }

  async function transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await pool.connect().catch(fail)
    const query = queryOn(client)
    try {
      await query('BEGIN')
      const result = await work(query)
      await query('COMMIT')
      client.release()
      return result
    } catch (error) {
      client.release(true)
      throw error
    }
  }

  async function listen(channel: string, hear: (payload: string) => void): Promise<void> {
    const { signal } = closing
    while (!signal.aborted) {
      const client = new pg.Client(config).on('error', ignore)
      client.on('notification', ({ payload }) => hear(payload ?? ''))
      try {
        await client.connect()
        await client.query(`LISTEN ${channel}`)
        // Only asking shows that a quiet connection has died.
        for (;;) await setTimeout(2000, undefined, { signal }).then(() => client.query(''))
      } catch {
        void client.end()
        await setTimeout(500, undefined, { signal }).catch(ignore)
      }
    }
  }

  const id = await transaction((query) => install(query, name)).catch(async (error: unknown) => {
    await pool.end()
    throw error
  })
  state = 'up'
  return {
    id,
    name,
    query: queryOn(pool),
    transaction,
    listen: (channel, hear) => void listen(channel, hear),
    close() {
      closing.abort()
      return pool.end()
    },
  }
}

function nameOf(url: string): string {
  const parsed = URL.parse(url)
  if (parsed && /^postgres(ql)?:$/.test(parsed.protocol)) return parsed.host + parsed.pathname
  throw new StoreError(
    "The node's database must be a URL such as postgresql://user:password@host/name. In a password, write # as %23, / as %2F and ? as %3F.",
  )
}

async function install(query: Query, name: string): Promise<string> {
  await query(`SELECT pg_advisory_xact_lock(hashtext('${schemaName} tables'))`)
  const [found] = await query<{ tables: number; encoding: string }>(
    `SELECT count(*)::int AS tables, current_setting('server_encoding') AS encoding
     FROM pg_tables WHERE schemaname = '${schemaName}'`,
  )
  if (found?.encoding !== 'UTF8')
    throw new StoreError(`The database at ${name} is in ${found?.encoding}. Make one in UTF8.`)
  if (found.tables === 0) await query(definition)
  const rows = await query<{ name: string; value: string }>('SELECT name, value FROM facts')
  const facts = Object.fromEntries(rows.map(({ name, value }) => [name, value]))
  if (Number(facts.format) > format) {
    throw new StoreError(
      `The store at ${name} has format ${facts.format}; this Farebox reads ${format}. Upgrade Farebox.`,
    )
  }
  if (facts.format && facts.id) return facts.id
  throw new StoreError(`The store at ${name} is damaged: its facts are gone. Restore it from a backup.`)
}
