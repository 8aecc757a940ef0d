import { cp, mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import pg from 'pg'
import { expect, onTestFinished, test } from 'vitest'
import { writeMigration } from '../scripts/schema-migration.ts'
import { readSchema, schemaSql } from '../scripts/schema-sql.ts'
import { createDatabase } from '../test/database.ts'
import { migrate, migrationNames } from './migrate.ts'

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
  await direct.client.query(await schemaSql(direct.url, await readSchema()))
  const expected = await structure(direct.client)
  expect(expected.join()).toContain('Session deposit numeric 78 0')
  expect(await structure(migrated.client)).toEqual(expected)
})

test('a change of schema adds a migration, which keeps the rows of a database in use', async () => {
  const copy = await mkdtemp(join(tmpdir(), 'farebox-migrations-'))
  onTestFinished(() => rm(copy, { recursive: true }))
  await cp(folder, copy, { recursive: true })
  const [{ url, client }, schema, released] = [
    await open(true),
    await readSchema(),
    await migrationNames(folder),
  ]
  await client.query(`INSERT INTO "RelayGas" VALUES (1, '*', 7)`)
  const withField = (field: string) => schema.replace('model RelayGas {', `$&\n  ${field}`)

  expect(await writeMigration(url, { folder: copy, schema, name: 'nothing' })).toBeUndefined()
  await writeMigration(url, { folder: copy, schema: withField('draft Int?'), name: 'add_note' })
  await writeMigration(url, { folder: copy, schema: withField('note String @default("none")') })
  expect(await migrationNames(copy)).toEqual([...released, expect.stringMatching(/^\d{14}_add_note$/)])
  await migrate(url, copy)
  expect((await client.query('SELECT * FROM "RelayGas"')).rows).toEqual([
    { day: 1, payer: '*', gas: '7', note: 'none' },
  ])
  await expect(migrate(url, folder)).rejects.toThrow('_add_note", from a newer Farebox')
})

test('a database that is not in UTF-8 is refused', async () => {
  const { url, client } = await open(false)
  await client.query(
    `CREATE DATABASE ${client.database}_ascii ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0`,
  )
  await expect(migrate(`${url}_ascii`, folder)).rejects.toThrow('is in SQL_ASCII')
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
