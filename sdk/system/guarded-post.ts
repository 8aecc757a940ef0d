import http from 'node:http'
import https from 'node:https'
import { checkUrl, type Guard, guardedLookup } from './guard.ts'

type Post = (
  url: string,
  init: { headers: Record<string, string>; body: string; signal: AbortSignal },
) => Promise<{
  status: number
  headers: { get(name: string): string | null }
  body: AsyncIterable<Uint8Array>
}>

const connectMs = 10_000
/** Shorter than servers commonly keep an idle connection, so that no call is sent into one that is closing. */
const idleMs = 4000

/**
 * Posts to nodes through the guard, and follows no redirect. `fetch` would cost more than a paid call, and
 * loading undici more than all the rest of `farebox call`. The caller bounds size and time.
 */
export function guardedPost(guard: Guard): Post {
  const options = (protocol: string): http.AgentOptions => ({
    keepAlive: true,
    timeout: idleMs,
    lookup: guardedLookup(protocol, guard),
  })
  const [secure, plain] = [new https.Agent(options('https:')), new http.Agent(options('http:'))]
  return (url, { headers, body, signal }) =>
    new Promise((resolve, reject) => {
      const target = checkUrl(url, guard)
      const agent = target.protocol === 'https:' ? secure : plain
      const request = http.request(target, { method: 'POST', headers, agent, signal, timeout: connectMs })
      request.on('response', (response) =>
        resolve({
          status: response.statusCode ?? 0,
          headers: { get: (name) => response.headers[name]?.toString() ?? null },
          body: response,
        }),
      )
      request.on(
        'timeout',
        () => request.writableFinished || request.destroy(new Error('it takes no requests')),
      )
      // Unheard, this would end the request with neither an answer nor an error.
      request.on('upgrade', (_response, socket) => {
        socket.destroy()
        reject(new Error('it switched protocols'))
      })
      request.on('error', reject).end(Buffer.from(body))
    })
}
