import { readdir, readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { PrismaPg } from '@prisma/adapter-pg'
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils'
import * as engine from '@prisma/schema-engine-wasm/schema_engine_bg'

const folder = new URL('../prisma/schema/', import.meta.url)

/** All the schema's files, as one. */
export async function readSchema(): Promise<string> {
  const names = (await readdir(folder)).sort()
  return (await Promise.all(names.map((name) => readFile(new URL(name, folder), 'utf8')))).join('\n')
}

let loading: Promise<void> | undefined

async function loadEngine(): Promise<void> {
  const entry = createRequire(import.meta.url).resolve('@prisma/schema-engine-wasm/schema_engine_bg')
  const { instance } = await WebAssembly.instantiate(await readFile(entry.replace(/\.js$/, '.wasm')), {
    './schema_engine_bg.js': engine as unknown as WebAssembly.ModuleImports,
  })
  ;(engine as unknown as { __wbg_set_wasm(exports: WebAssembly.Exports): void }).__wbg_set_wasm(
    instance.exports,
  )
}

const datamodel = (content: string): engine.DiffTarget => ({
  tag: 'schemaDatamodel',
  files: [{ path: 'schema.prisma', content }],
})

/**
 * The SQL that takes a database from one Prisma schema, or from nothing, to another. It comes from the WebAssembly
 * engine, because the native one is a download from outside the npm registry. The engine wants a database to look at.
 */
export async function schemaSql(databaseUrl: string, to: string, from?: string): Promise<string> {
  loading ??= loadEngine()
  await loading
  const schemaEngine = await engine.SchemaEngine.new(
    { datamodels: [['schema.prisma', to]] },
    () => {},
    bindMigrationAwareSqlAdapterFactory(
      new PrismaPg({ connectionString: databaseUrl, allowExitOnIdle: true }, { schema: 'public' }),
    ),
  )
  const { stdout } = await schemaEngine.diff({
    from: from ? datamodel(from) : { tag: 'empty' },
    to: datamodel(to),
    script: true,
    exitCode: false,
    filters: { externalTables: [], externalEnums: [] },
  })
  if (!stdout) throw new Error('The schema engine produced no SQL.')
  return stdout
}
