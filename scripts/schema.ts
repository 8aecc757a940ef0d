// `npm run schema`: writes the migration that creates the schema, after an edit in prisma/schema.
import { mkdir, writeFile } from 'node:fs/promises'
import { startDatabaseServer } from '../test/database-server.ts'
import { schemaSql } from './schema-sql.ts'

const folder = new URL('../prisma/migrations/1_schema/', import.meta.url)
const server = await startDatabaseServer()
try {
  await mkdir(folder, { recursive: true })
  await writeFile(new URL('migration.sql', folder), await schemaSql(server.url))
} finally {
  await server.stop()
}
// The engine never closes its connection, and would report the server's end as an error.
process.exit(0)
