import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Hex } from 'viem'
import * as z from 'zod'
import * as Deployment from '../sdk/protocol/Deployment.ts'
import { ConfigFileError, readConfigFile } from '../sdk/system/config-file.ts'
import type { ListenOptions } from './listen.ts'
import { createLogger } from './log.ts'
import type { NodeOptions } from './options.ts'
import { settingsSchema } from './settings.ts'
import { demoTools } from './tools/demo.ts'
import type { Tool } from './tools/tool.ts'

const service = z.strictObject({
  id: z
    .union([z.int(), z.string()])
    .transform(String)
    .pipe(z.string().regex(/^\d+$/, 'expected a service id, such as 7')),
  /** `demo`, or the path of a module whose default export is an array of tools. */
  tools: z.string(),
  endpoint: z.url().optional(),
  principals: z.array(z.string()).min(1).optional(),
})

const schema = z.strictObject({
  version: z.literal(1, 'this Farebox reads version 1; upgrade Farebox to read a later one').default(1),
  /** The path of a deployment file, such as `stack.json`. */
  deployment: z.string().optional(),
  data: z.string().default('farebox-node'),
  port: z.int().min(0).max(65_535).optional(),
  host: z.string().optional(),
  logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).optional(),
  services: z.array(service).min(1),
  settings: settingsSchema.optional(),
})

/** A node's options from its config file, in which paths start from the file's folder. No secret is in it. */
export async function loadNodeConfig(
  path: string,
  env: NodeJS.ProcessEnv,
): Promise<NodeOptions & ListenOptions> {
  const { deployment, data, port, host, logLevel, services, settings } = await readConfigFile(path, schema)
  const beside = (relative: string): string => resolve(dirname(path), relative)
  const folder = beside(data)
  await mkdir(folder, { recursive: true, mode: 0o700 })

  async function loadTools(source: string, index: number): Promise<readonly Tool[]> {
    if (source === 'demo') return demoTools
    const fault = (text: string): Error => new ConfigFileError(path, `services[${index}].tools: ${text}`)
    if (!existsSync(beside(source)))
      throw fault(`${beside(source)} does not exist. Name a module, or "demo".`)
    const { default: tools }: { default?: Tool[] } = await import(pathToFileURL(beside(source)).href)
    if (Array.isArray(tools) && tools.every((tool) => tool?.definition?.name && tool.call)) return tools
    throw fault(`${source} must export an array of tools, made with defineTool, as its default.`)
  }

  return {
    chain:
      deployment === undefined
        ? undefined
        : {
            deployment: await readConfigFile(beside(deployment), Deployment.schema),
            hotKey: await readHotKey(folder, env),
          },
    services: await Promise.all(
      services.map(async ({ id, tools, ...rest }, index) => ({
        ...rest,
        id: BigInt(id),
        tools: await loadTools(tools, index),
      })),
    ),
    folder,
    token: env.FAREBOX_NODE_TOKEN?.trim() || (await keepToken(folder)),
    port,
    host,
    settings,
    log: createLogger(logLevel),
  }
}

async function readHotKey(folder: string, env: NodeJS.ProcessEnv): Promise<Hex> {
  const file = join(folder, 'hot-key')
  const text = env.FAREBOX_HOT_KEY || (existsSync(file) ? await readFile(file, 'utf8') : undefined)
  if (text === undefined)
    throw new Error(`The node has no hot key. Set FAREBOX_HOT_KEY, or put the key in ${file}.`)
  const [, digits] = /^(?:0x)?([0-9a-f]{64})$/i.exec(text.trim()) ?? []
  if (!digits)
    throw new Error(
      `${env.FAREBOX_HOT_KEY ? 'FAREBOX_HOT_KEY' : file} is not a private key of 64 hex digits.`,
    )
  return `0x${digits}`
}

async function keepToken(folder: string): Promise<string> {
  const file = join(folder, 'token')
  if (!existsSync(file)) await writeFile(file, `${randomBytes(32).toString('base64url')}\n`, { mode: 0o600 })
  return (await readFile(file, 'utf8')).trim()
}
