import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { migrationNames } from '../server/migrate.ts'
import { schemaSql } from './schema-sql.ts'

export interface Change {
  folder: string
  /** The schema that the migrations should arrive at. */
  schema: string
  /** Of a new migration. Without one, the latest is rewritten. */
  name?: string
}

/** The engine can compare a schema only with another, so each migration keeps the one that it arrives at. */
const snapshot = 'schema.prisma'

/** Writes the migration for what has changed, and gives its SQL file; nothing when no change needs one. */
export async function writeMigration(
  databaseUrl: string,
  { folder, schema, name }: Change,
): Promise<string | undefined> {
  // The first creates extensions, and no table.
  const [, ...kept] = await migrationNames(folder)
  const stamp = new Date().toISOString().replace(/\D/g, '').slice(0, 14)
  const target = join(folder, name ? `${stamp}_${name}` : (kept.pop() ?? ''))
  const base = kept.at(-1)
  const sql = await schemaSql(
    databaseUrl,
    schema,
    base && (await readFile(join(folder, base, snapshot), 'utf8')),
  )
  if (name && sql.replace(/^--.*$/gm, '').trim() === '') return undefined
  await mkdir(target, { recursive: true })
  await writeFile(join(target, snapshot), schema)
  await writeFile(join(target, 'migration.sql'), sql)
  return join(target, 'migration.sql')
}
