import * as z from 'zod'
import * as RpcError from '../protocol/RpcError.ts'
import * as Wire from '../protocol/Wire.ts'
import { CallError } from './call-error.ts'
import { ExchangeError, exchange, type Fetch } from './exchange.ts'
import { gist, plainText } from './plain-text.ts'

const failure = z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() })

export function rpcRequest(method: string, params: object): object {
  return { jsonrpc: '2.0', id: 1, method, params }
}

/** The result in a response. Throws the node's error, or an `ExchangeError` if there is neither. */
export function readResult<Result>(body: unknown, schema: z.ZodType<Result>): Result {
  const { result, error } = Object(body) as { result?: unknown; error?: unknown }
  if (result !== undefined) {
    const parsed = schema.safeParse(result)
    if (parsed.success) return parsed.data
    throw new ExchangeError('excessive', 'its answer is not an MCP result')
  }
  const parsed = failure.safeParse(error)
  if (!parsed.success) throw new ExchangeError('broken', 'its answer is not JSON-RPC')
  throw new RpcError.RpcError(parsed.data.code, plainText(parsed.data.message, 2000), parsed.data.data)
}

/** Why the node refused, where its error says so. */
export function reasonOf({ data }: RpcError.Wire): unknown {
  return (Object(data) as { reason?: unknown }).reason
}

const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().optional() })
const mostPages = 10

/** A node's tools, which cost nothing to list. One that is malformed is left out, and spoils no other. */
export async function listTools(fetch: Fetch, url: string, silence: number): Promise<Wire.Tool[]> {
  const pages: unknown[][] = []
  try {
    let cursor: string | undefined
    do {
      const body = await exchange(fetch, { url, body: rpcRequest('tools/list', { cursor }), silence })
      const page = readResult(body, toolPage)
      pages.push(page.tools)
      cursor = page.nextCursor
    } while (cursor && pages.length < mostPages)
  } catch (cause) {
    throw unreachableError(url, cause)
  }
  return pages.flat().flatMap((entry) => Wire.tool.safeParse(entry).data ?? [])
}

export function unreachableError(url: string, cause: unknown): CallError {
  return new CallError(
    'unreachable',
    `The node at ${plainText(url, 200)} can't be reached (${gist(cause)}). Nothing was charged. ` +
      'Try later, or use another service.',
    { cause },
  )
}
