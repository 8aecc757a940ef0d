import { attempt } from '../../sdk/protocol/Crypto.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import * as Nesting from '../../sdk/protocol/Nesting.ts'
import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import { mostContainers } from '../http/bodies.ts'

export type RequestId = string | number | null

export interface RpcRequest {
  id: RequestId
  method: string
  params: Record<string, unknown>
  meta: Record<string, unknown>
}

const empty = Object.freeze({})

/** The id to answer under, even when the rest of the request is wrong. */
export function idOf(body: unknown): RequestId {
  const id = Json.isObject(body) ? body.id : undefined
  return typeof id === 'string' || typeof id === 'number' ? id : null
}

export function parseRequest(body: unknown, maxNesting: number): RpcRequest {
  if (!Json.isObject(body) || body.jsonrpc !== '2.0' || typeof body.method !== 'string') {
    const hint = Array.isArray(body)
      ? 'batches are not supported'
      : 'expected "jsonrpc":"2.0" and a string "method"'
    throw new RpcError(codes.invalidRequest, `invalid request: ${hint}`)
  }
  const params: Record<string, unknown> = Json.isObject(body.params) ? body.params : empty
  // Some clients send object arguments as JSON text.
  const { arguments: text } = params
  if (typeof text === 'string' && !Nesting.opensMoreThan(text, mostContainers)) {
    params.arguments = attempt(() => JSON.parse(text)) ?? text
  }
  if (Nesting.exceeds(params, maxNesting + 1)) {
    throw new RpcError(codes.invalidRequest, `invalid request: nested more than ${maxNesting} levels deep`)
  }
  return {
    id: idOf(body),
    method: body.method,
    params,
    meta: Json.isObject(params._meta) ? params._meta : empty,
  }
}
