import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import * as z from 'zod'
import { readConfigFile, readRequiredText } from '../../sdk/system/config-file.ts'
import type { Logger } from '../log.ts'
import { commandUpstream } from './command.ts'
import { moduleUpstream } from './module.ts'
import { openApiUpstream } from './openapi/openapi.ts'
import { mcpUpstream } from './remote.ts'
import type { Upstream } from './upstream.ts'

/** Where an upstream's tools come from: one of a command, an MCP URL, an OpenAPI document and a module. */
export interface Source<Value = string> {
  command?: string
  args?: Value[]
  env?: Record<string, Value>
  cwd?: string
  url?: Value
  openapi?: Value
  baseUrl?: Value
  headers?: Record<string, Value>
  credentials?: Record<string, Value>
  module?: string
}

export type Setting = string | { secret: string }

export const webUrl = /^https?:\/\//i
/** The node's own secrets, which no upstream is given. */
export const nodeSecret = /^FAREBOX_(?:HOT_KEY|OWNER_KEY|NODE_TOKEN)$/i

const setting = z.union(
  [z.string(), z.strictObject({ secret: z.string() })],
  'write it as text in quotes, or as { "secret": "NAME" }.',
)
const settings = z.record(z.string(), setting).optional()
const fieldsOf: Record<string, string[]> = {
  command: ['args', 'env', 'cwd'],
  url: ['headers'],
  openapi: ['baseUrl', 'headers', 'credentials'],
  module: [],
}

export const sourceSchema = z
  .strictObject({
    command: z.string().trim().min(1, 'name the program to run, such as "npx".').optional(),
    args: z.array(setting).optional(),
    env: settings,
    cwd: z.string().optional(),
    url: setting.optional(),
    openapi: setting.optional(),
    baseUrl: setting.optional(),
    headers: settings,
    credentials: settings,
    module: z.string().optional(),
  })
  .superRefine((source, context) => {
    const fault = (message: string, ...path: string[]): void =>
      context.addIssue({ code: 'custom', path, message })
    const [found, other] = Object.entries(fieldsOf).filter(([kind]) => kind in source)
    if (!found || other) return fault('give exactly one of "command", "url", "openapi" and "module".')
    const [kind, fields] = found
    for (const field of Object.keys(source)) {
      if (field !== kind && !fields.includes(field))
        fault(`remove it: "${kind}" goes with ${fields.join(', ') || 'nothing else'}.`, field)
    }
    for (const field of ['url', 'baseUrl'] as const) {
      const url = source[field]
      if (typeof url === 'string' && !(webUrl.test(url) && URL.canParse(url)))
        fault('write a full URL, beginning with https:// or http://.', field)
    }
  })

/** The same source with each value that might be a secret replaced. `path` is its field, and its key there. */
export function mapValues<From, To>(
  source: Source<From>,
  map: (value: From, path: string[]) => To,
): Source<To> {
  const entries = Object.entries(source).flatMap(([field, given]: [string, unknown]) => {
    if (given === undefined) return []
    if (['command', 'cwd', 'module'].includes(field)) return [[field, given]]
    if (field === 'args')
      return [[field, (given as From[]).map((value, index) => map(value, [field, `${index}`]))]]
    if (!['env', 'headers', 'credentials'].includes(field)) return [[field, map(given as From, [field])]]
    const members = Object.entries(given as Record<string, From>)
    return [[field, Object.fromEntries(members.map(([key, value]) => [key, map(value, [field, key])]))]]
  })
  return Object.fromEntries(entries)
}

export function secretsFile(folder: string): string {
  return join(folder, 'secrets.json')
}

const secretsSchema = z.strictObject({
  version: z.literal(1, 'this Farebox reads version 1; upgrade Farebox to read a later one').default(1),
  secrets: z.record(z.string(), z.string()),
})

export async function readSecrets(folder: string): Promise<Record<string, string>> {
  const file = secretsFile(folder)
  return existsSync(file) ? (await readConfigFile(file, secretsSchema)).secrets : {}
}

/** Fills in a source's secrets. An error begins with the field's path within the source. */
export function withSecrets(
  source: Source<Setting>,
  known: Record<string, string | undefined>,
  folder: string,
): Source {
  return mapValues(source, (value, path) => {
    if (typeof value === 'string') return value
    const { secret } = value
    if (nodeSecret.test(secret)) throw new Error(`${path.join('.')}: ${secret} is the node's own. Remove it.`)
    const found = Object.hasOwn(known, secret) ? known[secret] : undefined
    if (found) return found.trim()
    throw new Error(
      `${path.join('.')}: ${secret} is not set. Put it in the environment, or in ${secretsFile(folder)}.`,
    )
  })
}

/** Starts the seller's own upstream, which may be anywhere that the seller can reach. Paths start from `base`. */
export function openSource(source: Source, base: string, log: Logger): Upstream {
  const { command, cwd = '.', url, openapi = '', module } = source
  if (module !== undefined) return moduleUpstream(resolve(base, module), log)
  if (command !== undefined) return commandUpstream({ ...source, command, cwd: resolve(base, cwd), log })
  if (url !== undefined) return mcpUpstream({ ...source, url, fetch, log })
  if (webUrl.test(openapi)) return openApiUpstream({ ...source, url: openapi, fetch, log })
  const readFile = async (file: URL): Promise<string> => readRequiredText(fileURLToPath(file))
  return openApiUpstream({ ...source, url: pathToFileURL(resolve(base, openapi)).href, readFile, fetch, log })
}
