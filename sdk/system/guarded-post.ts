import { checkUrl, type Guard, guardedDispatcher } from './guarded-fetch.ts'

type Post = (
  url: string,
  init: { headers: Record<string, string>; body: string; signal: AbortSignal },
) => Promise<{
  status: number
  headers: { get(name: string): string | null }
  body: AsyncIterable<Uint8Array>
}>

/**
 * Posts to nodes through the guard, without the web streams that make `fetch` cost more than a paid call.
 * The caller bounds size and time.
 */
export function guardedPost(guard: Guard): Post {
  const dispatcher = guardedDispatcher(guard, { headersTimeout: 0, bodyTimeout: 0 })
  return async (url, { headers, body, signal }) => {
    const { origin, pathname, search } = checkUrl(url, guard)
    const response = await dispatcher.request({
      origin,
      path: pathname + search,
      method: 'POST',
      headers,
      body,
      signal,
    })
    return {
      status: response.statusCode,
      headers: { get: (name) => response.headers[name]?.toString() ?? null },
      body: response.body,
    }
  }
}
