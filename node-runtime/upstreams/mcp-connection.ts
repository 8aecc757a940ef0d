import {
  Client,
  type Tool as McpTool,
  ProtocolError,
  ProtocolErrorCode,
  type Transport,
} from '@modelcontextprotocol/client'
import * as z from 'zod'
import manifest from '../../package.json' with { type: 'json' }
import * as Nesting from '../../sdk/protocol/Nesting.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { ToolError } from '../tools/tool.ts'
import type { Connection, ConnectionEvents, Offer } from './upstream.ts'

const page = z.looseObject({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() })
const mostPages = 100
const mostTools = 5000
const deepestTool = 64
/** The node has its own limit on a call's time. */
const noTimeout = 2 ** 31 - 1

export interface Handshake {
  /** `auto` asks for the stateless revision first; `legacy` begins with `initialize`. */
  mode: 'auto' | 'legacy'
  timeout: number
}

/** Speaks MCP to a seller's server. It offers no sampling, roots or elicitation, as buyers share the connection. */
export async function connectMcp(
  transport: Transport,
  { mode, timeout }: Handshake,
  { signal, changed }: ConnectionEvents,
): Promise<Connection> {
  const client = new Client(
    { name: 'farebox-node', version: manifest.version },
    {
      versionNegotiation: { mode },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: changed } },
    },
  )
  const abandon = (): void => void transport.close()
  signal.addEventListener('abort', abandon)
  await client.connect(transport, { timeout, signal })
  signal.removeEventListener('abort', abandon)

  async function listEntries(): Promise<unknown[]> {
    let entries: unknown[] = []
    let cursor: string | undefined
    for (let pages = 0; pages < mostPages && entries.length <= mostTools; pages++) {
      const answer = await client.request({ method: 'tools/list', params: { cursor } }, page)
      entries = entries.concat(answer.tools)
      if (!answer.nextCursor || answer.nextCursor === cursor) break
      cursor = answer.nextCursor
    }
    return entries
  }

  return {
    async list() {
      const server = client.getServerVersion()
      const about = { name: server?.title ?? server?.name ?? '', summary: server?.description ?? '' }
      return { about, ...sellable(await listEntries()) }
    },
    async call({ name, inputSchema }, args, context) {
      // Given no output schema, the client compiles none, so a seller's pattern never runs in this process.
      const toolDefinition = { name, inputSchema } as McpTool
      const options = {
        toolDefinition,
        signal: context.signal,
        onprogress: context.progress,
        timeout: noTimeout,
      }
      try {
        return await client.callTool({ name, arguments: args }, options)
      } catch (error) {
        const isBuyers = error instanceof ProtocolError && error.code === ProtocolErrorCode.InvalidParams
        throw isBuyers ? new ToolError(error.message) : error
      }
    },
    close: () => client.close(),
  }
}

/** A faulty tool is left out, and spoils no other. */
function sellable(entries: unknown[]): Omit<Offer, 'about'> {
  const tools = new Map<string, Wire.Tool>()
  const notes = entries.length > mostTools ? [`Only its first ${mostTools} tools are read.`] : []
  for (const entry of entries.slice(0, mostTools)) {
    const fields = Object.entries(Object(entry)).filter(([, value]) => value !== null)
    const { execution, ...given } = Object.fromEntries(fields)
    const tool = Wire.tool.safeParse({ inputSchema: { type: 'object' }, ...given }).data
    const name = typeof given.name === 'string' ? given.name : 'A tool with no name'
    if (!tool || Nesting.exceeds(tool, deepestTool))
      notes.push(`${name} has a definition that can't be read.`)
    else if (Object(execution).taskSupport === 'required') notes.push(`${name} runs only as an MCP task.`)
    else if (tools.has(name)) notes.push(`${name} is listed twice; the first is used.`)
    else tools.set(name, tool)
  }
  return { tools: [...tools.values()], notes }
}
