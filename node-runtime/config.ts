import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { Hex } from 'viem'
import * as z from 'zod'
import * as Deployment from '../sdk/protocol/Deployment.ts'
import { ConfigFileError, readConfigFile } from '../sdk/system/config-file.ts'
import { readKey, readVariables } from '../sdk/system/variables.ts'
import type { ListenOptions } from './listen.ts'
import { createLogger } from './log.ts'
import type { NodeOptions } from './options.ts'
import { createJobPool, type JobPool } from './packs/job-pool.ts'
import { packs } from './packs/packs.ts'
import { settingsSchema } from './settings.ts'
import { demoTools } from './tools/demo.ts'
import { importTools } from './tools/module.ts'
import type { Tool } from './tools/tool.ts'
import { openSource, readSecrets, sourceSchema, withSecrets } from './upstreams/source.ts'
import type { Upstream } from './upstreams/upstream.ts'
import { nodeVariables } from './variables.ts'

const upstreamStartMs = 20_000

const service = z.strictObject({
  id: z
    .union([z.int(), z.string()])
    .transform(String)
    .pipe(z.string().regex(/^\d+$/, 'expected a service id, such as 7')),
  upstream: z.string().optional(),
  /** The upstream's tools that are for sale. Else `demo`, `pack:<key>`, or the path of a module that exports an array of tools. */
  tools: z.union(
    [z.string(), z.array(z.string())],
    "give a list of the upstream's tool names, or a module's path.",
  ),
  endpoint: z.url().optional(),
  principals: z.array(z.string()).min(1).optional(),
})

export const nodeConfigSchema = z
  .strictObject({
    version: z.literal(1, 'this Farebox reads version 1; upgrade Farebox to read a later one').default(1),
    /** The marketplace, for `farebox sell`. The node itself needs only the chain. */
    market: z.url().optional(),
    /** The path of a deployment file, such as `stack.json`. */
    deployment: z.string().optional(),
    data: z.string().default('farebox-node'),
    port: z.int().min(0).max(65_535).optional(),
    host: z.string().optional(),
    logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).optional(),
    upstreams: z.record(z.string(), sourceSchema).default({}),
    services: z.array(service).min(1, 'list at least one service, as `farebox sell` does.'),
    settings: settingsSchema.optional(),
  })
  .superRefine(({ upstreams, services }, context) => {
    services.forEach(({ id, upstream, tools }, index) => {
      const fault = (field: string, message: string): void =>
        context.addIssue({ code: 'custom', path: ['services', index, field], message })
      const names = `Name one of "upstreams": ${Object.keys(upstreams).join(', ') || 'there are none yet'}.`
      if (services.findIndex((other) => other.id === id) < index)
        fault('id', `${id} is listed twice. Remove one.`)
      if (upstream === undefined) {
        if (Array.isArray(tools)) fault('upstream', `a list of tool names needs an upstream. ${names}`)
      } else if (!Object.hasOwn(upstreams, upstream)) fault('upstream', `there is no "${upstream}". ${names}`)
      else if (!Array.isArray(tools))
        fault('tools', 'list the names of the tools for sale, such as ["search"].')
    })
  })

export type NodeConfig = z.output<typeof nodeConfigSchema>

/** Its upstreams are already starting. Close them once the node has closed. */
export type ConfiguredNode = NodeOptions & ListenOptions & { upstreams: Upstream[] }

/** A node's options from its config file, in which paths start from the file's folder. No secret is in it. */
export async function loadNodeConfig(path: string, env: NodeJS.ProcessEnv): Promise<ConfiguredNode> {
  const variables = readVariables(nodeVariables, env)
  const config = await readConfigFile(path, nodeConfigSchema)
  const { deployment, data, port, host, logLevel, services, settings } = config
  const beside = (relative: string): string => resolve(dirname(path), relative)
  const folder = beside(data)
  await mkdir(folder, { recursive: true, mode: 0o700 })

  let pool: JobPool | undefined
  async function loadTools(source: string, index: number): Promise<readonly Tool[]> {
    if (source === 'demo') return demoTools
    const fault = (text: string): Error => new ConfigFileError(path, `services[${index}].tools: ${text}`)
    if (source.startsWith('pack:')) {
      const pack = packs.find(({ key }) => source === `pack:${key}`)
      if (!pack)
        throw fault(`there is no such pack. Use one of: ${packs.map(({ key }) => `pack:${key}`).join(', ')}.`)
      pool ??= createJobPool()
      return pack.tools(pool)
    }
    return importTools(beside(source)).catch((error: Error) => {
      throw fault(error.message)
    })
  }

  const deployed =
    variables.FAREBOX_DEPLOYMENT ??
    (deployment === undefined ? undefined : await readConfigFile(beside(deployment), Deployment.schema))
  const chain = deployed && {
    deployment: { ...deployed, rpc: variables.FAREBOX_RPC ?? deployed.rpc },
    hotKey: readHotKey(folder, env),
  }
  const modules = await Promise.all(
    services.map(({ tools }, index) => (typeof tools === 'string' ? loadTools(tools, index) : [])),
  )
  const token = variables.FAREBOX_NODE_TOKEN ?? (await keepToken(folder))
  const known = { ...env, ...(await readSecrets(folder)) }
  const sources = Object.entries(config.upstreams).flatMap(([name, source]) => {
    if (!services.some(({ upstream, tools }) => upstream === name && tools.length > 0)) return []
    try {
      return [[name, withSecrets(source, known, folder)] as const]
    } catch (error) {
      throw new ConfigFileError(path, `upstreams.${name}.${(error as Error).message}`)
    }
  })

  // Nothing can fail from here on, so no process is left behind.
  const log = createLogger(logLevel)
  const upstreams = new Map<string | undefined, Upstream>(
    sources.map(([name, source]) => [name, openSource(source, beside('.'), log.child({ upstream: name }))]),
  )
  // One that is down or slow must not keep the node from settling what it holds.
  const started = Promise.allSettled([...upstreams.values()].map(({ ready }) => ready))
  await Promise.race([started, setTimeout(upstreamStartMs, undefined, { ref: false })])
  return {
    chain,
    services: services.map(({ id, upstream: name, tools, ...rest }, index) => {
      const upstream = upstreams.get(name)
      if (!upstream || typeof tools === 'string')
        return { ...rest, id: BigInt(id), tools: modules[index] ?? [] }
      const absent = tools.filter(
        (tool) => !upstream.tools.some(({ definition }) => definition.name === tool),
      )
      if (absent.length > 0)
        log.warn(
          { upstream: name, absent },
          `services[${index}].tools names tools that its upstream does not list`,
        )
      return { ...rest, id: BigInt(id), tools: upstream.only(tools) }
    }),
    upstreams: [...upstreams.values()],
    folder,
    databaseUrl: variables.FAREBOX_NODE_DATABASE_URL,
    token,
    port: variables.FAREBOX_NODE_PORT ?? port,
    host: variables.FAREBOX_NODE_ADDRESS ?? host,
    settings,
    log,
  }
}

/** Where a config's node keeps its data. Nothing is started. */
export async function locateStore(
  path: string,
  env: NodeJS.ProcessEnv,
): Promise<Pick<NodeOptions, 'folder' | 'databaseUrl'>> {
  const { data } = await readConfigFile(path, nodeConfigSchema)
  const databaseUrl = readVariables(nodeVariables, env).FAREBOX_NODE_DATABASE_URL
  return { folder: resolve(dirname(path), data), databaseUrl }
}

function readHotKey(folder: string, env: NodeJS.ProcessEnv): Hex {
  const file = join(folder, 'hot-key')
  const key = readKey('FAREBOX_HOT_KEY', file, env)
  if (!key) throw new Error(`The node has no hot key. Set FAREBOX_HOT_KEY, or put the key in ${file}.`)
  return key
}

async function keepToken(folder: string): Promise<string> {
  const file = join(folder, 'token')
  if (!existsSync(file)) await writeFile(file, `${randomBytes(32).toString('base64url')}\n`, { mode: 0o600 })
  return (await readFile(file, 'utf8')).trim()
}
