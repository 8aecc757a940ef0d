import { randomUUID } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import manifest from '../../package.json' with { type: 'json' }
import * as Amount from '../../sdk/protocol/Amount.ts'
import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import type { Call } from '../call.ts'
import type { Gate } from '../gate/gate.ts'
import { readJson } from '../http/bodies.ts'
import { HttpError } from '../http/messages.ts'
import { afterBuyers } from '../http/precedence.ts'
import type { Handler } from '../http/router.ts'
import type { Logger } from '../log.ts'
import type { ServedService } from '../served-service.ts'
import type { Settings } from '../settings.ts'
import { UnconfirmedError } from '../store/unconfirmed.ts'
import { CallControl, errorMember } from '../tools/run.ts'
import { Reply } from './reply.ts'
import { idOf, parseRequest, type RpcRequest } from './request.ts'
import { handshakeRevisions, isStateless, statelessRevision } from './revisions.ts'
import type { RunningCalls } from './running-calls.ts'

export interface EndpointParts {
  running: RunningCalls
  settings: Settings
  log: Logger
}

/** What differs between the ways of paying over MCP. */
export interface Dialect {
  publish(tool: Wire.Tool): Wire.Tool
  howToPay(service: ServedService): string
  /** As `Gate.call`. */
  call(call: Call, meta: Record<string, unknown>): Promise<string>
}

export function voucherDialect(gate: Gate): Dialect {
  return {
    publish: (tool) => tool,
    howToPay: ({ id }) =>
      `Open a Farebox session for service ${id} and send its voucher as params._meta["${Wire.meta.payment}"].`,
    call: (call) => gate.call(call),
  }
}

const longestIdempotencyKey = 256
const failedResult = '"result":{"isError":true'
const codeOfStatus: Record<number, number> = { 413: codes.invalidRequest, 429: codes.busy }
const capabilities = { tools: {} }
const ignoreProgress = (): void => {}

/**
 * One service's MCP endpoint. It dispatches by itself because an SDK server costs more per call than the whole
 * gate, and drops `params.payment`.
 */
export function mcpEndpoint(
  service: ServedService,
  dialect: Dialect,
  { running, settings, log }: EndpointParts,
): Handler {
  async function callTool(
    rpc: RpcRequest,
    request: IncomingMessage,
    response: ServerResponse,
    reply: Reply,
  ): Promise<string> {
    const { id, params, meta } = rpc
    const tool = service.tool(params.name)
    const idempotencyKey = meta[Wire.meta.idempotencyKey] ?? undefined
    if (idempotencyKey !== undefined && !isIdempotencyKey(idempotencyKey)) {
      const message = `${Wire.meta.idempotencyKey} must be a string of 1 to ${longestIdempotencyKey} characters`
      throw new RpcError(codes.invalidParams, message)
    }
    const { progressToken } = meta
    const streams =
      (typeof progressToken === 'string' || typeof progressToken === 'number') &&
      request.headers.accept?.includes('text/event-stream')
    const control = new CallControl(streams ? reply.stream(progressToken) : ignoreProgress)
    // Only a retry can fetch a result after its connection drops. With no key there is none, so stop the work.
    if (idempotencyKey === undefined) response.on('close', () => response.writableEnded || control.cancel())
    running.add(control, { idempotencyKey, mcpSession: request.headers['mcp-session-id'], requestId: id })
    try {
      const call = {
        service,
        tool,
        args: params.arguments ?? {},
        payment: params.payment ?? meta[Wire.meta.payment],
        action: meta[Wire.meta.action],
        idempotencyKey,
        isResent: meta[Wire.meta.resent] === true,
        control,
      }
      return await dialect.call(call, meta)
    } finally {
      running.delete(control)
    }
  }

  function describe({ method, params }: RpcRequest, response: ServerResponse, stateless: boolean): object {
    const cacheable = stateless && { ttlMs: 0, cacheScope: 'public' }
    const serverInfo = { name: 'farebox-node', version: manifest.version }
    switch (method) {
      case 'tools/list':
        return { tools: service.definitions().map(dialect.publish), ...cacheable }
      case 'ping':
        return {}
      case 'initialize': {
        // The node keeps nothing under this id. It only tells one client's request ids from another's.
        response.setHeader('mcp-session-id', randomUUID())
        const protocolVersion =
          handshakeRevisions.find((known) => known === params.protocolVersion) ?? handshakeRevisions[0]
        return { protocolVersion, capabilities, serverInfo, instructions: instructions(service, dialect) }
      }
      case 'server/discover':
        return {
          supportedVersions: [statelessRevision],
          capabilities,
          instructions: instructions(service, dialect),
          _meta: { 'io.modelcontextprotocol/serverInfo': serverInfo },
          ...cacheable,
        }
      default:
        throw new RpcError(codes.methodNotFound, `method not found: ${method.slice(0, 64)}`)
    }
  }

  return async (request, response) => {
    const reply = new Reply(response)
    let status = 400
    try {
      const body = await readJson(request, settings.maxBodyBytes)
      reply.id = idOf(body)
      const rpc = parseRequest(body, settings.maxNesting)
      const { method, params, meta } = rpc
      if (method.startsWith('notifications/') && rpc.id === null) {
        if (method === 'notifications/cancelled') {
          const [idempotencyKey, mcpSession] = [
            meta[Wire.meta.idempotencyKey],
            request.headers['mcp-session-id'],
          ]
          running.cancel({ idempotencyKey, mcpSession, requestId: params.requestId })
        }
        return afterBuyers(response, () => response.writeHead(202).end())
      }
      reply.stateless = isStateless(request.headers, method, params.name, meta)
      status = 200
      if (method !== 'tools/call') {
        return reply.end(`"result":${JSON.stringify(describe(rpc, response, reply.stateless))}`)
      }
      const member = await callTool(rpc, request, response, reply)
      // x402 puts its challenge in a result.
      if (member.startsWith(failedResult) || !member.startsWith('"result"')) reply.end(member)
      else reply.serve(member)
    } catch (error) {
      if (error instanceof UnconfirmedError) throw error
      if (error instanceof RpcError) {
        // To a client of an earlier revision, a 404 would mean that its MCP session has ended.
        const isAbsent = reply.stateless && error.code === codes.methodNotFound
        return reply.end(errorMember(error), isAbsent ? 404 : status)
      }
      if (error instanceof HttpError) {
        const code = codeOfStatus[error.status] ?? codes.parse
        return reply.end(errorMember(new RpcError(code, error.message)), error.status)
      }
      log.error({ err: error, service: service.id }, 'a call failed inside the node')
      reply.end(errorMember(new RpcError(codes.internal, 'internal error')))
    }
  }
}

function isIdempotencyKey(value: unknown): value is string {
  return typeof value === 'string' && value.length > 0 && value.length <= longestIdempotencyKey
}

function instructions(service: ServedService, dialect: Dialect): string {
  const { listing } = service
  if (listing.pricePerCall === 0n) return 'These tools are free.'
  return `Each successful call costs ${Amount.format(listing.pricePerCall)}. ${dialect.howToPay(service)}`
}
