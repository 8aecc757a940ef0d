import { hash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { applyEdits, modify } from 'jsonc-parser'
import { type NodeConfig, nodeConfigSchema } from '../../node-runtime/config.ts'
import { secretsAmong, secretsInArguments, secretsInUrl } from '../../node-runtime/upstreams/secrets.ts'
import {
  mapValues,
  readSecrets,
  type Setting,
  type Source,
  secretsFile,
} from '../../node-runtime/upstreams/source.ts'
import { parseJson, readConfigFile } from '../../sdk/system/config-file.ts'
import { homeFolder, readText, writePrivate } from '../../sdk/system/home.ts'

export interface Saved {
  path: string
  config: NodeConfig | undefined
  /** The node's data folder. */
  folder: string
  secrets: Record<string, string>
}

export async function readSaved(given: string): Promise<Saved> {
  const path = resolve(given)
  const config = existsSync(path) ? await readConfigFile(path, nodeConfigSchema) : undefined
  // Keys stay out of the working folder, which may be committed, or served by the very tools on sale.
  const folder = config
    ? resolve(dirname(path), config.data)
    : join(homeFolder(), 'nodes', hash('sha256', path).slice(0, 12))
  return { path, config, folder, secrets: await readSecrets(folder) }
}

/** Whether the file had to change. */
export function writeJson(path: string, value: unknown): boolean {
  const text = `${JSON.stringify(value, null, 2)}\n`
  if (readText(path) === text) return false
  writePrivate(path, text, 'replace')
  return true
}

/** Sets these fields, and leaves the others as the seller wrote them, comments and all. */
export function writeConfig(path: string, fields: Record<string, unknown>): boolean {
  const before = readText(path) ?? '{}\n'
  const held = Object(parseJson(before))
  const formattingOptions = { insertSpaces: true, tabSize: 2 }
  const after = Object.entries(fields)
    .filter(([field, value]) => !isDeepStrictEqual(held[field], value))
    .reduce(
      (text, [field, value]) => applyEdits(text, modify(text, [field], value, { formattingOptions })),
      before,
    )
  if (after !== before) writePrivate(path, after, 'replace')
  return after !== before
}

/** Moves every value that may be a secret into the data folder, and gives the source as the config will have it. */
export function storeSecrets(
  saved: Saved,
  key: string,
  source: Source,
  env: NodeJS.ProcessEnv,
): { source: Source<Setting>; changed: boolean } {
  const inArguments = secretsInArguments(source.args ?? [])
  const secrets = { ...saved.secrets }
  const earlier = saved.config?.upstreams[key]
  const stored = mapValues(source, (value, [field = '', name = '']): Setting => {
    const held: Setting | undefined = name ? Object(Object(earlier)[field])[name] : Object(earlier)[field]
    if (typeof held === 'object' && (secrets[held.secret] ?? env[held.secret]?.trim()) === value) return held
    const found =
      field === 'args'
        ? inArguments[Number(name)]
        : name
          ? secretsAmong([[name, value]])
          : secretsInUrl(value)
    if (value === '' || (!found?.length && field !== 'credentials' && field !== 'headers')) return value
    const secret = [key, field, name].filter(Boolean).join('.')
    secrets[secret] = value
    return { secret }
  })
  const changed =
    Object.keys(secrets).length > 0 && writeJson(secretsFile(saved.folder), { version: 1, secrets })
  return { source: stored, changed }
}
