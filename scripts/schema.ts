// `npm run schema`: writes a migration, after an edit in prisma/schema.
import { relative } from 'node:path'
import { parseArgs } from 'node:util'
import { migrationsFolder } from '../cli/stack/package-root.ts'
import { startDatabaseServer } from '../test/database-server.ts'
import { writeMigration } from './schema-migration.ts'
import { readSchema } from './schema-sql.ts'

const { values, positionals } = parseArgs({ options: { amend: { type: 'boolean' } }, allowPositionals: true })
const name = positionals.join('_').toLowerCase().replace(/\W+/g, '_') || undefined
if (Boolean(name) === Boolean(values.amend)) {
  console.error(`npm run schema -- add agent notes   adds a migration for what has changed
npm run schema -- --amend           rewrites the latest, which must not have been released`)
  process.exit(1)
}

const server = await startDatabaseServer()
const change = { folder: migrationsFolder, schema: await readSchema(), name }
const file = await writeMigration(server.url, change).finally(server.stop)
console.log(
  file
    ? `Wrote ${relative('.', file)}. Read it: a renamed column is dropped and added, unless you edit that.`
    : 'The migrations already produce the schema.',
)
// The engine never closes its connection, and would report the server's end as an error.
process.exit(0)
