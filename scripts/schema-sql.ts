import { readdir, readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { PrismaPg } from '@prisma/adapter-pg'
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils'
import * as engine from '@prisma/schema-engine-wasm/schema_engine_bg'

const folder = new URL('../prisma/schema/', import.meta.url)

/**
 * The SQL that creates the Prisma schema in an empty database. It comes from the WebAssembly schema engine,
 * because the native one is a download from outside the npm registry. The engine wants a database to look at.
 */
export async function schemaSql(databaseUrl: string): Promise<string> {
  const entry = createRequire(import.meta.url).resolve('@prisma/schema-engine-wasm/schema_engine_bg')
  const { instance } = await WebAssembly.instantiate(await readFile(entry.replace(/\.js$/, '.wasm')), {
    './schema_engine_bg.js': engine as unknown as WebAssembly.ModuleImports,
  })
  ;(engine as unknown as { __wbg_set_wasm(exports: WebAssembly.Exports): void }).__wbg_set_wasm(
    instance.exports,
  )

  const files = await Promise.all(
    (await readdir(folder)).sort().map(async (path) => ({
      path,
      content: await readFile(new URL(path, folder), 'utf8'),
    })),
  )
  const schemaEngine = await engine.SchemaEngine.new(
    { datamodels: files.map(({ path, content }) => [path, content]) },
    () => {},
    bindMigrationAwareSqlAdapterFactory(
      new PrismaPg({ connectionString: databaseUrl, allowExitOnIdle: true }, { schema: 'public' }),
    ),
  )
  const { stdout } = await schemaEngine.diff({
    from: { tag: 'empty' },
    to: { tag: 'schemaDatamodel', files },
    script: true,
    exitCode: false,
    filters: { externalTables: [], externalEnums: [] },
  })
  if (!stdout) throw new Error('The schema engine produced no SQL.')
  return stdout
}
