import { lookup } from 'node:dns/promises'
import { isIP, type LookupFunction } from 'node:net'
import ipaddr from 'ipaddr.js'
import { Agent, buildConnector, type Dispatcher, fetch as undiciFetch } from 'undici'

export interface Guard {
  /** Lets loopback addresses through, over plain HTTP too. For the local chain alone. */
  allowLoopback: boolean
  /** A host name's addresses; the system's resolver by default. */
  resolve?(hostname: string): Promise<string[]>
}

export interface Limits {
  /** Of the body once it is decompressed. 5 MB by default. */
  maxBytes?: number
  /** From the request to the body's last byte. 10 seconds by default. */
  timeoutMs?: number
}

/** Refuses a URL that could never be fetched. What its host resolves to is checked on connecting. */
export function checkUrl(text: string | URL, guard: Guard): URL {
  if (!URL.canParse(text)) throw new GuardError('it is not a URL')
  const url = new URL(text)
  if (url.protocol !== 'https:' && !(url.protocol === 'http:' && guard.allowLoopback)) {
    throw new GuardError('it is not an https URL')
  }
  if (url.username || url.password) throw new GuardError('it has a user name or password in it')
  const host = url.hostname.replace(/^\[|\]$/g, '')
  if (isIP(host)) checkAddress(host, url.protocol, guard)
  return url
}

export function checkAddress(address: string, protocol: string, { allowLoopback }: Guard): void {
  // An IPv4 address wrapped in IPv6 is judged as itself. Other wrappings (NAT64, 6to4, Teredo) aren't "unicast".
  const parsed = ipaddr.process(address)
  if (parsed.range() === 'loopback' && allowLoopback) return
  const isAllocated = parsed.kind() === 'ipv4' || parsed.match(ipaddr.parseCIDR('2000::/3'))
  if (parsed.range() !== 'unicast' || !isAllocated) throw new GuardError('its address is not public')
  if (protocol !== 'https:') throw new GuardError('it is not an https URL')
}

/**
 * An undici dispatcher that connects only where the guard allows, and to the very addresses that it checked, so
 * that a name can't be rebound in between. It follows no redirect. The caller bounds size and time.
 */
export function guardedDispatcher(guard: Guard, options: Omit<Agent.Options, 'connect'> = {}): Dispatcher {
  const [secure, plain] = ['https:', 'http:'].map((protocol) =>
    buildConnector({ lookup: guardedLookup(protocol, guard) }),
  ) as [buildConnector.connector, buildConnector.connector]
  return new Agent({
    ...options,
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

function guardedLookup(protocol: string, guard: Guard): LookupFunction {
  const resolve =
    guard.resolve ?? (async (name) => (await lookup(name, { all: true })).map(({ address }) => address))
  async function allowed(hostname: string): Promise<{ address: string; family: number }[]> {
    const addresses = await resolve(hostname)
    for (const address of addresses) checkAddress(address, protocol, guard)
    return addresses.map((address) => ({ address, family: isIP(address) }))
  }
  return (hostname, { all }, callback) => {
    allowed(hostname).then(
      (found) => (all ? callback(null, found) : callback(null, found[0]?.address ?? '', found[0]?.family)),
      (error) => callback(error, ''),
    )
  }
}

/**
 * `fetch` for URLs that strangers wrote: HTTPS to public addresses, no redirects, bounded in size and time.
 * The body streams. Keep the function, as it holds the connection pool.
 */
export function guardedFetch(options: Guard & Limits): typeof fetch {
  const { maxBytes = 5_000_000, timeoutMs = 10_000 } = options
  const dispatcher = guardedDispatcher(options, { headersTimeout: 0, bodyTimeout: 0 })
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

export class GuardError extends Error {
  override readonly name = 'GuardError'

  constructor(readonly reason: string) {
    super(`The URL was refused: ${reason}.`)
  }
}
