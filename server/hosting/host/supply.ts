import pLimit, { type LimitFunction } from 'p-limit'
import {
  type JobPool,
  type Logger,
  mcpUpstream,
  openApiUpstream,
  packs,
  type Tool,
  type Upstream,
} from '../../../node-runtime/index.ts'
import { plainText } from '../../../sdk/client/plain-text.ts'
import type { Guard } from '../../../sdk/system/guard.ts'
import { guardedFetch } from '../../../sdk/system/guarded-fetch.ts'
import { accessOf, type Source, type UpstreamSource } from '../source.ts'

/** The tools of one hosted service. */
export interface Supply {
  tools(): readonly Tool[]
  /** Settles when the first attempt to reach the upstream has ended. */
  ready: Promise<unknown>
  problem(): string | null
  close(): Promise<void>
}

export interface SupplyParts {
  /** The guarded fetch: a tenant's only way out. */
  fetch: typeof fetch
  pool: JobPool
  log: Logger
}

export function brief(tools: readonly Tool[]): { name: string; description: string }[] {
  return tools.map(({ definition: { name, description = '' } }) => ({
    name,
    description: plainText(description, 160),
  }))
}

/** An MCP server's stream of notifications stays open for minutes. A call has its own, shorter limit. */
export function upstreamFetch(guard: Guard, maxBytes: number): typeof fetch {
  return guardedFetch({ ...guard, maxBytes, timeoutMs: 300_000 })
}

export function openUpstream(source: UpstreamSource, { fetch, log }: Omit<SupplyParts, 'pool'>): Upstream {
  const { url, key } = source
  // What follows a scheme such as "Bearer" may be echoed alone.
  const secrets = key ? [key, key.slice(key.indexOf(' ') + 1)] : []
  const open = source.kind === 'mcp' ? mcpUpstream : openApiUpstream
  return open({ url, ...accessOf(source), secrets, fetch, log })
}

/** Opens one tenant's supplies, which share that tenant's turns. */
export function supplier(
  parts: SupplyParts,
  callsAtOnce: number,
): (source: Source, names: string[]) => Supply {
  // All tenants' packs share a few processes. With one job each in the queue, they take turns there.
  const [remoteTurns, packTurns] = [pLimit(callsAtOnce), pLimit(1)]
  return (source, names) => {
    if (source.kind === 'pack') {
      const pack = packs.find(({ key }) => key === source.pack)
      const tools = pack?.tools(parts.pool) ?? []
      return {
        tools: inTurns(() => tools, packTurns),
        ready: Promise.resolve(),
        problem: () => (pack ? null : `This marketplace has no pack called "${source.pack}".`),
        async close() {},
      }
    }
    const upstream = openUpstream(source, parts)
    return {
      tools: inTurns(upstream.only(names), remoteTurns),
      ready: upstream.ready.catch(() => {}),
      problem: () => upstream.problem ?? null,
      close: () => upstream.close(),
    }
  }
}

function inTurns(current: () => readonly Tool[], turns: LimitFunction): () => readonly Tool[] {
  const wrap = (tool: Tool): Tool => ({
    definition: tool.definition,
    call: (args, context) =>
      turns(() => {
        context.signal.throwIfAborted()
        return tool.call(args, context)
      }),
  })
  const wrapped = new WeakMap<readonly Tool[], Tool[]>()
  return () => {
    const tools = current()
    const known = wrapped.get(tools) ?? tools.map(wrap)
    wrapped.set(tools, known)
    return known
  }
}
