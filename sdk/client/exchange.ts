import { createParser } from 'eventsource-parser'
import * as z from 'zod'
import { attempt } from '../protocol/Crypto.ts'
import * as Json from '../protocol/Json.ts'
import * as Nesting from '../protocol/Nesting.ts'
import type * as Wire from '../protocol/Wire.ts'

type Body = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>

/** The part of `fetch` that the client uses, so that a leaner HTTP client can stand in for it. */
export type Fetch = (
  url: string,
  init: {
    method: 'POST'
    headers: Record<string, string>
    body: string
    signal: AbortSignal
    redirect: 'error'
  },
) => Promise<{ status: number; headers: { get(name: string): string | null }; body: Body | null }>

const largestAnswer = 32 * 1024 * 1024
const deepestAnswer = 256

export interface Exchange {
  url: string
  /** A value, or its JSON. */
  body: object | string
  /** Milliseconds that the node may stay silent. */
  silence: number
  /** Milliseconds for the whole exchange, when data may keep it alive for longer than `silence`. */
  deadline?: number
  signal?: AbortSignal
  onProgress?: (progress: Wire.Progress) => void
}

const progressNotice = z.object({
  method: z.literal('notifications/progress'),
  params: z.object({ progress: z.number(), total: z.number().optional(), message: z.string().optional() }),
})

/** Posts JSON to a stranger, and reads JSON or an event stream back within bounds of size and time. */
export async function exchange(fetch: Fetch, request: Exchange): Promise<unknown> {
  const { url, body, silence, signal, onProgress } = request
  const controller = new AbortController()
  const started = Date.now()
  const end = started + (request.deadline ?? silence)
  let heard = started
  const watch = (): void => {
    const left = Math.min(heard + silence, end) - Date.now()
    if (left > 0) timer = setTimeout(watch, left)
    else controller.abort(new ExchangeError('silent', 'it did not answer in time'))
  }
  let timer = setTimeout(watch, Math.min(silence, end - started))
  const abort = (): void => controller.abort(signal?.reason)
  signal?.addEventListener('abort', abort)
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      signal: controller.signal,
      redirect: 'error',
    })
    const isStream = response.headers.get('content-type')?.startsWith('text/event-stream')
    let answer: unknown
    const events = isStream
      ? createParser({
          onEvent({ data }) {
            const message = parseJson(data)
            const notice = progressNotice.safeParse(message)
            if (notice.success) onProgress?.(notice.data.params)
            else if (isResponse(message)) answer ??= message
          },
        })
      : undefined
    const decoder = new TextDecoder()
    let text = ''
    let size = 0
    for await (const chunk of chunks(response.body)) {
      heard = Date.now()
      size += chunk.length
      if (size > largestAnswer) throw new ExchangeError('excessive', 'its answer is larger than 32 MB')
      const part = decoder.decode(chunk, { stream: true })
      if (events) events.feed(part)
      else text += part
      if (answer) break
    }
    answer ??= parseJson(text)
    if (answer === undefined)
      throw new ExchangeError('broken', `it sent HTTP ${response.status} with no answer`)
    if (Nesting.exceeds(answer, deepestAnswer))
      throw new ExchangeError('excessive', 'its answer is nested too deeply')
    return answer
  } catch (error) {
    const cause = controller.signal.aborted ? controller.signal.reason : error
    controller.abort()
    throw cause instanceof ExchangeError ? cause : connectionError(cause)
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', abort)
  }
}

function chunks(body: Body | null): AsyncIterable<Uint8Array> | Uint8Array[] {
  if (!body) return []
  return 'getReader' in body ? read(body.getReader()) : body
}

/** Safari's streams are not async iterables. */
async function* read(reader: ReadableStreamDefaultReader<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value
  } finally {
    reader.cancel().catch(() => {})
  }
}

function parseJson(text: string): unknown {
  return attempt(() => JSON.parse(text))
}

function isResponse(message: unknown): boolean {
  return Json.isObject(message) && ('result' in message || 'error' in message)
}

function connectionError(error: unknown): ExchangeError {
  let root = error
  while (root instanceof Error && root.cause instanceof Error) root = root.cause
  const { code, message } = Object(root) as { code?: unknown; message?: unknown }
  const neverSent = code === 'ECONNREFUSED' || code === 'ENOTFOUND' || code === 'EAI_AGAIN'
  return new ExchangeError(neverSent ? 'unsent' : 'broken', String(message || code || root))
}

export class ExchangeError extends Error {
  override readonly name = 'ExchangeError'

  /** Only after `unsent` is it certain that the node never saw the request. */
  constructor(
    readonly kind: 'unsent' | 'broken' | 'silent' | 'excessive',
    message: string,
  ) {
    super(message)
  }
}
