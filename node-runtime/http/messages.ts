import type { IncomingMessage, ServerResponse } from 'node:http'

/** Answered as `{"error": message}` with its status. */
export class HttpError extends Error {
  override readonly name = 'HttpError'

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** The body as JSON. Rejects with a 413 past `limit` bytes, without keeping them, and a 400 if it isn't JSON. */
export function readJson(request: IncomingMessage, limit: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new HttpError(413, `the request is larger than ${limit} bytes`))
    if (Number(request.headers['content-length']) > limit) return refuse()
    const chunks: Buffer[] = []
    let size = 0
    request.on('data', (chunk: Buffer) => {
      size += chunk.length
      if (size <= limit) return void chunks.push(chunk)
      chunks.length = 0
      refuse()
    })
    request.on('end', () => {
      try {
        resolve(JSON.parse(utf8.decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks))))
      } catch {
        reject(new HttpError(400, 'the body is not JSON'))
      }
    })
    request.on('error', () => reject(new HttpError(400, 'the request was cut short')))
  })
}

export function send(
  response: ServerResponse,
  status: number,
  body: string,
  type = 'application/json',
): void {
  response.writeHead(status, ['content-type', type, 'content-length', `${Buffer.byteLength(body)}`]).end(body)
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  send(response, status, JSON.stringify(value))
}
