import type { ServerResponse } from 'node:http'
import { Verdict } from '../../sdk/protocol/RpcError.ts'
import { afterBuyers } from './precedence.ts'

/** Answered as `{"error": message}` with its status. */
export class HttpError extends Verdict {
  override readonly name = 'HttpError'

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

/** A reader that takes none of a large answer for this long is cut off, which frees the answer. */
export const longestStallMs = 60_000
const largeAnswer = 64 * 1024

/** Answers a call that was served, ahead of everything else. */
export function sendServed(
  response: ServerResponse,
  status: number,
  body: string,
  type = 'application/json',
): void {
  if (body.length > largeAnswer) response.setTimeout(longestStallMs)
  response.writeHead(status, ['content-type', type, 'content-length', `${Buffer.byteLength(body)}`]).end(body)
}

export function send(response: ServerResponse, status: number, body: string, type?: string): void {
  afterBuyers(response, () => sendServed(response, status, body, type))
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  send(response, status, JSON.stringify(value))
}
