import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { parse } from 'shell-quote'
import * as z from 'zod'
import {
  mapValues,
  nodeSecret,
  type Source,
  sourceSchema,
  webUrl,
} from '../../node-runtime/upstreams/source.ts'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import { ConfigFileError, parseJson, readConfigFile, readRequiredText } from '../../sdk/system/config-file.ts'
import type { Questions } from '../questions.ts'
import type { Flags } from './flags.ts'

export interface Surroundings {
  env: NodeJS.ProcessEnv
  /** Absent when nobody is there to answer. */
  ask?: Questions
}

const scalar = z.union([z.string(), z.number(), z.boolean()], 'write it as text in quotes.').transform(String)
const entry = z.object({
  command: z.string().trim().optional(),
  args: z.array(scalar).optional(),
  env: z.record(z.string(), scalar).optional(),
  cwd: z.string().optional(),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  headers: z.record(z.string(), scalar).optional(),
})
/** Claude and Cursor say `mcpServers`; VS Code says `servers`. */
const entries = z.record(z.string(), entry).optional()
const clientConfig = z.object({ mcpServers: entries, servers: entries })

/** The source that the command line names. An entry of an `mcpServers` file brings its name. */
export async function readSource(
  words: string[],
  flags: Flags,
  surroundings: Surroundings,
): Promise<{ source: Source; name?: string }> {
  const [first = '', ...rest] = words
  const text = first.trim()
  if (rest.length === 0 && webUrl.test(text)) {
    if (!URL.canParse(text)) throw new Error(`"${text}" is not a URL.`)
    const isDocument =
      flags.openapi || /\.(?:json|ya?ml)$|\/(?:openapi|api-docs)$/i.test(new URL(text).pathname)
    return { source: isDocument ? { openapi: text } : { url: text } }
  }
  const looksLikeFile = /\.(?:jsonc?|ya?ml)$/i.test(text) && (existsSync(text) || !text.includes(' '))
  if (rest.length === 0 && (flags.openapi || looksLikeFile)) {
    const content = attempt(() => readRequiredText(text)) ?? ''
    const value = attempt(() => parseJson(content))
    const isClientConfig = value
      ? !Object(value).openapi && (Object(value).mcpServers || Object(value).servers)
      : content.includes('"mcpServers"')
    return isClientConfig
      ? readClientConfig(text, flags, surroundings)
      : { source: { openapi: resolve(text) } }
  }
  if (rest.length === 0 && /\.m?js$/.test(text) && existsSync(text)) {
    const content = readRequiredText(text)
    // Importing a stdio server to find out what it is would start it on this terminal.
    if (!content.startsWith('#!')) {
      const isModule = /^export (?:default|\{.*\bdefault\b)/m.test(content)
      return {
        source: isModule ? { module: resolve(text) } : { command: 'node', args: [text], cwd: process.cwd() },
      }
    }
  }
  if (rest.length === 0 && /^[\w-]+(?:(?:\.[\w-]+)+(?::\d+)?|:\d+)\/\S*$/.test(text) && !existsSync(text))
    throw new Error(`If ${text} is a URL, begin it with https:// or http://.`)
  const [command = '', ...args] = rest.length > 0 || existsSync(text) ? words : splitCommand(text)
  return { source: { command, args, cwd: process.cwd() } }
}

function splitCommand(line: string): string[] {
  const words = parse(line, (name) => `$${name}`, process.platform === 'win32' ? { escape: '^' } : {})
  if (words.every((word) => typeof word === 'string')) return words
  throw new Error(
    'The command is run without a shell, so it can have no pipe, redirection or wildcard. Put it in a script.',
  )
}

async function readClientConfig(
  path: string,
  flags: Flags,
  { env, ask }: Surroundings,
): Promise<{ source: Source; name: string }> {
  const { mcpServers, servers = {} } = await readConfigFile(path, clientConfig)
  const all = new Map(Object.entries(mcpServers ?? servers))
  const names = [...all.keys()]
  const name = flags.server ?? (names.length > 1 ? await ask?.one('Which server?', names) : names[0])
  const chosen = name === undefined ? undefined : all.get(name)
  if (name === undefined || !chosen)
    throw new ConfigFileError(path, `choose a server with --server. It has: ${names.join(', ') || 'none'}.`)
  const field = `${mcpServers ? 'mcpServers' : 'servers'}.${name}`
  const known = { ...env, userHome: env.HOME, workspaceFolder: process.cwd() }
  const fill = (value: string, at: string[]): string =>
    expand(value, known, `${path}: ${[field, ...at].join('.')}`)
  const { command, args, cwd, serverUrl, url = serverUrl, headers } = chosen
  if (command) {
    const folder = cwd ? resolve(dirname(path), fill(cwd, ['cwd'])) : process.cwd()
    return {
      name,
      source: mapValues({ command: fill(command, ['command']), args, env: chosen.env, cwd: folder }, fill),
    }
  }
  if (!url) throw new ConfigFileError(path, `${field}: add a "command" or a "url".`)
  return { name, source: mapValues({ url, headers }, fill) }
}

/** `${NAME}`, `${NAME:-default}` and `${env:NAME}`, as MCP clients read them. Any other `$` is text. */
function expand(text: string, env: NodeJS.ProcessEnv, where: string): string {
  return text.replace(/\$\{(?:env:|input:)?([\w-]+)(?::-([^}]*))?\}/g, (_, name, fallback) =>
    fallback !== undefined && !env[name] ? fallback : variable(name, env, where),
  )
}

function variable(name: string, env: NodeJS.ProcessEnv, where: string): string {
  if (nodeSecret.test(name))
    throw new Error(`${where}: ${name} is the node's own secret, and no upstream gets it.`)
  const value = env[name]?.trim()
  if (!value)
    throw new Error(
      `${where}: it names a variable that is not set${/^[A-Z_][A-Z0-9_]*$/.test(name) ? `, ${name}` : ''}. Export it first.`,
    )
  return value
}

/** The source with what the flags add, over what an earlier run gave it. */
export function withFlags(
  source: Source,
  earlier: Source | undefined,
  flags: Flags,
  env: NodeJS.ProcessEnv,
): Source {
  const added = {
    env: flags.env?.map((text) => {
      const [, name = text, value] = /^([^=]+)=(.*)$/s.exec(text) ?? []
      return [name, value ?? variable(name, env, '--env')]
    }),
    headers: flags.header?.map((text) => {
      const [, name, value] = /^\s*([\w-]+)\s*:(.*)$/s.exec(text) ?? []
      if (!name || !value?.trim()) throw new Error('Write --header as "Name: value".')
      return [name, expand(value.trim(), env, '--header')]
    }),
    credentials: flags.credential?.map((text) => {
      const [, scheme = '*', name = text] = /^([^=]+)=(\w+)$/.exec(text) ?? []
      return [scheme, variable(name, env, '--credential')]
    }),
  }
  const merged: Source = { ...source, baseUrl: flags.baseUrl?.trim() ?? earlier?.baseUrl }
  for (const field of ['env', 'headers', 'credentials'] as const) {
    const values = { ...earlier?.[field], ...source[field], ...Object.fromEntries(added[field] ?? []) }
    merged[field] = Object.keys(values).length > 0 ? values : undefined
  }
  const defined = mapValues(merged, (value) => value)
  const [issue] = sourceSchema.safeParse(defined).error?.issues ?? []
  if (issue) throw new Error(`The source's ${issue.path.join('.')} is wrong: ${issue.message}`)
  return defined
}
