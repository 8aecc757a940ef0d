import type { IncomingMessage, ServerResponse } from 'node:http'
import type { PaymentRequired } from '@x402/core/types'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import { codes, type Wire as Failure, RpcError } from '../../sdk/protocol/RpcError.ts'
import { readJson } from '../http/bodies.ts'
import { HttpError, send, sendJson, sendServed } from '../http/messages.ts'
import type { Handler } from '../http/router.ts'
import { parseRequest } from '../mcp/request.ts'
import type { RunningCalls } from '../mcp/running-calls.ts'
import type { ServedService, ServedTool } from '../served-service.ts'
import type { Settings } from '../settings.ts'
import { CallControl } from '../tools/run.ts'
import { type Ending, type ExchangeParts, exchange } from './exchange.ts'
import { reasons, x402Codes } from './refusals.ts'

export interface HttpParts extends ExchangeParts {
  running: RunningCalls
  settings: Settings
}

/** nginx by default fails an answer whose headers pass 4 kB. */
const longestChallengeHeader = 3500

/** x402's HTTP transport, for the tool that the path ends with: its arguments in, its MCP result out. */
export function x402Tool(service: ServedService, parts: HttpParts): Handler {
  const { running, settings } = parts

  async function call(request: IncomingMessage, response: ServerResponse): Promise<Ending> {
    const tool = toolAt(service, request.url ?? '')
    const { headers } = request
    const hasBody = headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0
    const args = hasBody ? await readJson(request, settings.maxBodyBytes) : {}
    const { decodePaymentSignatureHeader: decode } = await import('./libraries.ts')
    // A header that isn't base64 of JSON stays text, which its own check then refuses in its own words.
    const [payment, action] = [headers['payment-signature'], headers['agent-action']].map(
      (text) => text && (attempt(() => decode(`${text}`)) ?? text),
    )
    const asRpc = { jsonrpc: '2.0', method: 'tools/call', params: { arguments: args, _meta: { action } } }
    const { params } = parseRequest(asRpc, settings.maxNesting)

    const control = new CallControl(() => {})
    if (response.destroyed) control.cancel()
    response.on('close', () => response.writableEnded || control.cancel())
    running.add(control, { idempotencyKey: undefined, mcpSession: undefined, requestId: null })
    const invocation = { service, tool, args: params.arguments ?? {} }
    return exchange(
      parts,
      { ...invocation, payment, action, idempotencyKey: undefined, control },
      'http',
    ).finally(() => running.delete(control))
  }

  return async (request, response) => {
    const ending = await call(request, response).catch((error: unknown) => {
      if (error instanceof RpcError) return { failure: error.toJSON() }
      throw error
    })
    response.setHeader('cache-control', 'no-store')
    if ('failure' in ending) return fail(response, ending.failure)
    const { encodePaymentResponseHeader, encodePaymentRequiredHeader } = await import('./libraries.ts')
    if ('challenge' in ending) {
      const { challenge, reason } = ending
      response.setHeader('payment-required', fit(challenge, encodePaymentRequiredHeader))
      const network = challenge.accepts[0]?.network
      if (network && reason !== reasons.missing) {
        const receipt = { success: false, errorReason: reason, transaction: '', network }
        response.setHeader('payment-response', encodePaymentResponseHeader(receipt))
      }
      return sendJson(response, reason === reasons.payload ? 400 : 402, challenge)
    }
    const { receipt, result } = ending
    if (receipt) response.setHeader('payment-response', encodePaymentResponseHeader(receipt))
    if (!receipt && JSON.parse(result).isError) send(response, 422, result)
    else sendServed(response, 200, result)
  }
}

function toolAt(service: ServedService, url: string): ServedTool {
  const [, name = ''] = /\/x402\/tools\/([^/?]*)/.exec(url) ?? []
  try {
    return service.tool(attempt(() => decodeURIComponent(name)) ?? name)
  } catch (error) {
    throw error instanceof RpcError ? new HttpError(404, error.message) : error
  }
}

/** Clients send a challenge's extensions back in a header too, so a large schema is left to the body. */
function fit(challenge: PaymentRequired, encode: (challenge: PaymentRequired) => string): string {
  const whole = encode(challenge)
  return whole.length <= longestChallengeHeader ? whole : encode({ ...challenge, extensions: undefined })
}

function fail(response: ServerResponse, { code, message, data }: Failure): void {
  if ([codes.busy, ...Object.values(x402Codes)].some((each) => each === code)) {
    response.setHeader('retry-after', '2')
  }
  const status = code > 0 ? code : code === codes.internal ? 500 : 400
  sendJson(response, status, { error: message, data })
}
