import * as Json from '../../sdk/protocol/Json.ts'
import { RpcError } from '../../sdk/protocol/RpcError.ts'
import * as X402 from '../../sdk/protocol/X402.ts'
import type { Dialect } from '../mcp/endpoint.ts'
import { errorMember } from '../tools/run.ts'
import { type ExchangeParts, exchange } from './exchange.ts'

/** x402's MCP transport: a challenge is a tool result, and a payment and its receipt travel in `_meta`. */
export function x402Dialect(parts: ExchangeParts): Dialect {
  return {
    // Clients check a challenge's `structuredContent` against the tool's output schema, and would throw it away.
    publish: ({ outputSchema: _, ...tool }) => tool,
    howToPay: () => `Pay with x402, sending the payment as params._meta["${X402.meta.payment}"].`,
    async call(call, meta) {
      const ending = await exchange(parts, { ...call, payment: meta[X402.meta.payment] ?? undefined }, 'mcp')
      if ('failure' in ending) {
        const { code, message, data } = ending.failure
        return errorMember(new RpcError(code, message, data))
      }
      if ('challenge' in ending) {
        const content = [{ type: 'text', text: JSON.stringify(ending.challenge) }]
        return `"result":${JSON.stringify({ isError: true, structuredContent: ending.challenge, content })}`
      }
      if (!ending.receipt) return `"result":${ending.result}`
      const result = JSON.parse(ending.result)
      const _meta = { ...(Json.isObject(result._meta) && result._meta), [X402.meta.receipt]: ending.receipt }
      return `"result":${JSON.stringify({ ...result, _meta })}`
    },
  }
}
