import { isIP } from 'node:net'
import { Agent, buildConnector, type Dispatcher, fetch as undiciFetch } from 'undici'
import { checkUrl, type Guard, GuardError, guardedLookup } from './guard.ts'

export interface Limits {
  /** Of the body once it is decompressed. 5 MB by default. */
  maxBytes?: number
  /** From the request to the body's last byte. 10 seconds by default. */
  timeoutMs?: number
}

/** Connects only where the guard allows, so that a name can't be rebound in between. */
function guardedDispatcher(guard: Guard): Dispatcher {
  const [secure, plain] = ['https:', 'http:'].map((protocol) =>
    buildConnector({ lookup: guardedLookup(protocol, guard) }),
  ) as [buildConnector.connector, buildConnector.connector]
  return new Agent({
    headersTimeout: 0,
    bodyTimeout: 0,
    connect(target, callback) {
      try {
        const host = target.hostname.replace(/^\[|\]$/g, '')
        checkUrl(`${target.protocol}//${isIP(host) === 6 ? `[${host}]` : host}`, guard)
      } catch (error) {
        return callback(error as Error, null)
      }
      return (target.protocol === 'https:' ? secure : plain)(target, callback)
    },
  })
}

/**
 * `fetch` for URLs that strangers wrote: HTTPS to public addresses, no redirects, bounded in size and time.
 * The body streams. Keep the function, as it holds the connection pool.
 */
export function guardedFetch(options: Guard & Limits): typeof fetch {
  const { maxBytes = 5_000_000, timeoutMs = 10_000 } = options
  const dispatcher = guardedDispatcher(options)
  return async (input, init) => {
    const url = checkUrl(input instanceof Request ? input.url : input, options)
    const request = new Request(input, init)
    const limit = new AbortController()
    const timer = setTimeout(
      () => limit.abort(new GuardError(`it took more than ${timeoutMs / 1000} s`)),
      timeoutMs,
    )
    timer.unref()
    const response = await undiciFetch(url, {
      method: request.method,
      headers: [...request.headers],
      body: request.body && (await request.arrayBuffer()),
      signal: AbortSignal.any([init?.signal ?? request.signal, limit.signal]),
      redirect: 'manual',
      dispatcher,
    }).catch((error: Error) => {
      clearTimeout(timer)
      throw error.cause instanceof GuardError ? error.cause : error
    })
    const { status, headers } = response
    if (status >= 300 && status < 400 && headers.has('location')) {
      limit.abort()
      throw new GuardError('it redirects, and redirects are not followed')
    }
    let received = 0
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        received += chunk.byteLength
        if (received > maxBytes) throw new GuardError(`its answer is larger than ${maxBytes} bytes`)
        controller.enqueue(chunk)
      },
      flush: () => clearTimeout(timer),
    })
    const body = (response.body as ReadableStream<Uint8Array> | null)?.pipeThrough(counter)
    return new Response(body, { status, headers: [...headers] })
  }
}
