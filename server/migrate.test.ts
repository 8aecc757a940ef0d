import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { schemaSql } from '../scripts/schema-sql.ts'
import { createDatabase } from '../test/database.ts'
import { migrate } from './migrate.ts'

const folder = fileURLToPath(new URL('../prisma/migrations', import.meta.url))

async function open(migrated: boolean) {
  const { url } = await createDatabase({ migrated })
  const client = new pg.Client(url)
  await client.connect()
  onTestFinished(() => client.end())
  return { url, client }
}

async function structure(client: pg.Client) {
  const { rows } = await client.query(`
    SELECT concat_ws(' ', table_name, column_name, udt_name, numeric_precision, numeric_scale, datetime_precision,
      is_nullable, column_default) AS line FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    UNION SELECT enumtypid::regtype || ' ' || enumlabel FROM pg_enum ORDER BY 1`)
  return rows.map(({ line }) => line).filter((line) => !line.includes('_prisma_migrations'))
}

test('the migrations produce the schema (else run `npm run schema`)', async () => {
  const [migrated, direct] = [await open(true), await open(false)]
  await direct.client.query(await readFile(`${folder}/0_extensions/migration.sql`, 'utf8'))
  await direct.client.query(await schemaSql(direct.url))
  const expected = await structure(direct.client)
  expect(expected.join()).toContain('Session deposit numeric 78 0')
  expect(await structure(migrated.client)).toEqual(expected)
})

test('two processes that start together migrate once', async () => {
  const { url, client } = await open(false)
  await Promise.all([migrate(url, folder), migrate(url, folder)])
  const { rows } = await client.query(
    `SELECT count(*)::int FROM _prisma_migrations WHERE migration_name = '1_schema'`,
  )
  expect(rows).toEqual([{ count: 1 }])
})

test.each([
  [`migration_name = '9_future'`, /"9_future", from a newer Farebox/],
  [`checksum = 'other'`, /"1_schema" has changed/],
])('a database whose history has %s is refused by name', async (change, message) => {
  const { url, client } = await open(true)
  await client.query(`UPDATE _prisma_migrations SET ${change} WHERE migration_name = '1_schema'`)
  await expect(migrate(url, folder)).rejects.toThrow(message)
})
