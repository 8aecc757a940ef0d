import type { JSONRPCMessage, JSONRPCRequest, RequestId, Transport } from '@modelcontextprotocol/client'
import { gist } from '../client/plain-text.ts'
import type { Stamper } from '../client/stamper.ts'
import { attempt } from '../protocol/Crypto.ts'
import * as Json from '../protocol/Json.ts'
import { codes, RpcError } from '../protocol/RpcError.ts'

type Result = Record<string, unknown>

export interface ProxyOptions {
  /** The side of the client that knows nothing of delegations. */
  local: Transport
  remote: Transport
  /** The remote's URL, as the delegation names it. */
  server: string
  stamper: Stamper
  log(line: string): void
}

/**
 * Passes MCP through unchanged, except that each `tools/call` gains an action and `tools/list` loses the
 * tools that the delegation does not admit. Resolves when the local side has gone.
 */
export async function proxyWithStamps({ local, remote, server, stamper, log }: ProxyOptions): Promise<void> {
  const waiting = new Map<
    RequestId | undefined,
    { resolve(result: Result): void; reject(error: unknown): void }
  >()
  const cancelled = new Error('the call was cancelled')
  const report = (error: unknown): void => log(gist(error))

  function exchange(request: JSONRPCRequest): Promise<Result> {
    const hangUp = new AbortController()
    const answer = new Promise<Result>((resolve, reject) => {
      waiting.set(request.id, { resolve, reject })
      const onRequestStreamEnd = (): void =>
        reject(new Error('the server closed the stream without answering'))
      remote.send(request, { onRequestStreamEnd, requestSignal: hangUp.signal }).catch(reject)
    })
    // In the stateless revision, hanging up is how a call is cancelled.
    answer.catch((error) => error === cancelled && hangUp.abort())
    return answer.finally(() => waiting.delete(request.id))
  }

  async function answer(request: JSONRPCRequest): Promise<Result> {
    if (request.method === 'tools/call') return call(request)
    const result = await exchange(request)
    const { protocolVersion, tools } = result
    if (request.method === 'initialize' && typeof protocolVersion === 'string')
      remote.setProtocolVersion?.(protocolVersion)
    if (request.method !== 'tools/list' || !Array.isArray(tools)) return result
    return {
      ...result,
      tools: tools.filter((tool) => typeof tool?.name === 'string' && stamper.admits(server, tool.name)),
    }
  }

  function call({ params = {}, ...request }: JSONRPCRequest): Promise<Result> {
    const { name: tool, arguments: given } = params
    // Some clients send object arguments as JSON text. What is signed must be what the tool is given.
    const input: unknown = typeof given === 'string' ? attempt(() => JSON.parse(given)) : (given ?? {})
    if (typeof tool !== 'string' || !Json.isObject(input)) {
      throw new RpcError(
        codes.invalidParams,
        'a call needs the name of a tool, and an object as its arguments',
      )
    }
    return stamper.send({ server, tool, arguments: input }, (meta) =>
      exchange({ ...request, params: { ...params, arguments: input, _meta: { ...params._meta, ...meta } } }),
    )
  }

  async function serve(request: JSONRPCRequest): Promise<void> {
    const reply = { jsonrpc: '2.0', id: request.id } as const
    try {
      await local.send({ ...reply, result: await answer(request) })
    } catch (error) {
      if (error === cancelled) return
      const failure =
        error instanceof RpcError ? error : new RpcError(codes.internal, `${server} failed: ${gist(error)}`)
      await local.send({ ...reply, error: failure.toJSON() })
    }
  }

  const serving = new Set<Promise<void>>()
  local.onmessage = (message: JSONRPCMessage) => {
    if ('method' in message && 'id' in message) {
      const served = serve(message)
        .catch(report)
        .finally(() => serving.delete(served))
      serving.add(served)
      return
    }
    if ('method' in message && message.method === 'notifications/cancelled') {
      waiting.get(message.params?.requestId as RequestId)?.reject(cancelled)
    }
    remote.send(message).catch(report)
  }
  remote.onmessage = (message: JSONRPCMessage) => {
    if ('method' in message) local.send(message).catch(report)
    else if ('result' in message) waiting.get(message.id)?.resolve(message.result)
    else
      waiting
        .get(message.id)
        ?.reject(new RpcError(message.error.code, message.error.message, message.error.data))
  }
  local.onerror = report
  remote.onerror = report

  const gone = new Promise<void>((resolve) => {
    local.onclose = resolve
  })
  await remote.start()
  await local.start()
  await gone
  // Calls still under way are recorded as unanswered.
  for (const { reject } of waiting.values()) reject(cancelled)
  await Promise.all(serving)
  await remote.close()
}
