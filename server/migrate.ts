import { createHash, randomUUID } from 'node:crypto'
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import pg from 'pg'

/** Prisma's own table, so that `prisma migrate` can take over where its engine can be downloaded. */
const createHistory = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
  migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`

/** In the order in which they are applied. */
export async function migrationNames(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true })
  return entries.flatMap((entry) => (entry.isDirectory() ? [entry.name] : [])).sort()
}

/** Applies the Prisma migrations in `folder` that the database lacks, all or none. Safe to run concurrently. */
export async function migrate(databaseUrl: string, folder: string): Promise<void> {
  const names = await migrationNames(folder)
  const client = new pg.Client({ connectionString: databaseUrl, connectionTimeoutMillis: 10_000 })
  await client.connect().catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`The database at DATABASE_URL can't be reached: ${cause.message || cause.code}`, {
      cause,
    })
  })
  try {
    const { rows } = await client.query<{ server_encoding: string }>('SHOW server_encoding')
    if (rows[0]?.server_encoding !== 'UTF8') {
      throw new Error(
        `The database at DATABASE_URL is in ${rows[0]?.server_encoding}. Make one with \`createdb --encoding UTF8 --template template0\`.`,
      )
    }
    await client.query(
      `BEGIN; SELECT pg_advisory_xact_lock(hashtext('farebox migrations')); ${createHistory}`,
    )
    const { rows: applied } = await client.query<{ name: string; checksum: string }>(
      'SELECT migration_name AS name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL',
    )
    const unknown = applied.find(({ name }) => !names.includes(name))
    if (unknown) {
      throw new Error(
        `The database has the migration "${unknown.name}", from a newer Farebox. Upgrade Farebox.`,
      )
    }
    for (const name of names) {
      const sql = await readFile(join(folder, name, 'migration.sql'), 'utf8')
      const checksum = createHash('sha256').update(sql.replaceAll('\r\n', '\n')).digest('hex')
      const earlier = applied.find((row) => row.name === name)
      if (earlier?.checksum === checksum) continue
      if (earlier) {
        throw new Error(
          `The migration "${name}" has changed since this database got it. Use a new database or data folder.`,
        )
      }
      await client.query(sql).catch((cause: Error) => {
        throw new Error(`The migration "${name}" failed, and nothing was changed: ${cause.message}`, {
          cause,
        })
      })
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, now(), 1)`,
        [randomUUID(), checksum, name],
      )
    }
    if (applied.length < names.length) {
      // The job queue has a schema of its own, which the web app needs before any worker has run.
      const { runMigrations } = await import('graphile-worker')
      await runMigrations({ connectionString: databaseUrl })
    }
    await client.query('COMMIT')
  } finally {
    await client.end()
  }
}
