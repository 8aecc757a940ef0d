import { type Filter, matchFilter } from 'nostr-tools/filter'
import { quote } from '../protocol/Refusal.ts'
import { eventSchema, isAuthentic, type NostrEvent } from './event.ts'
import { converse, defaultTimeout, type Relays } from './socket.ts'

/**
 * `answered`: read to its end. `cut off`: it holds events that were not read, so it may hold the one that
 * matters. `no answer`: dead, silent, refusing, or caught sending what was not asked for.
 */
export interface Reading {
  url: string
  status: 'answered' | 'cut off' | 'no answer'
  cause?: string
}

/** No higher than relays cap a page at, or a capped page would pass for the last one. */
const pageSize = 100
const mostPages = 10
const longestReading = 30_000

/**
 * Pages through everything that one relay has for a filter, handing over each authentic event once. Nostr
 * client libraries report a dead or timed-out relay as an empty answer, which here would mean "not revoked".
 */
export function read(
  relays: Relays,
  url: string,
  filter: Filter,
  onEvent: (event: NostrEvent) => void,
): Promise<Reading> {
  return new Promise((resolve) => {
    const seen = new Set<string>()
    const deadline = Date.now() + longestReading
    let page = { number: 0, filter, size: 0, oldest: Infinity }
    let timer: ReturnType<typeof setTimeout> | undefined
    const relay = converse(relays, url, receive, stop)

    function finish(status: Reading['status'], cause?: string): void {
      clearTimeout(timer)
      relay.close()
      resolve({ url, status, cause })
    }

    function stop(cause: string): void {
      finish(seen.size > 0 ? 'cut off' : 'no answer', cause)
    }

    function request(until?: number): void {
      page = {
        number: page.number + 1,
        filter: { ...filter, limit: pageSize, until },
        size: 0,
        oldest: Infinity,
      }
      clearTimeout(timer)
      timer = setTimeout(() => stop('it did not answer in time'), relays.timeout ?? defaultTimeout)
      relay.send(['REQ', `page-${page.number}`, page.filter])
    }

    function receive([type, subject, body]: unknown[]): void {
      if (
        type === 'NOTICE' &&
        /error|invalid|restrict|block|limit|unsupported|too (?:many|large)|auth/i.test(`${subject}`)
      ) {
        stop(`it said ${quote(String(subject))}`)
      }
      if (subject !== `page-${page.number}`) return
      if (type === 'CLOSED') stop(`it refused: ${quote(String(body))}`)
      if (type === 'EVENT') take(body)
      if (type === 'EOSE') turnPage()
    }

    function take(value: unknown): void {
      const event = eventSchema.safeParse(value).data
      const honest =
        event && event.created_at <= (page.filter.until ?? Infinity) && matchFilter(filter, event)
      if (!honest || !isAuthentic(relays.crypto, event)) stop('it sent a forged or unasked-for event')
      else if (++page.size > 10 * pageSize) stop('it ignored the page size')
      else {
        page.oldest = Math.min(page.oldest, event.created_at)
        if (!seen.has(event.id)) onEvent(event)
        seen.add(event.id)
      }
    }

    function turnPage(): void {
      // `until` is inclusive, as more events may share the oldest second. A full page of one second is a wall.
      const stuck = page.oldest === page.filter.until || page.oldest === 0
      if (page.size < pageSize) finish('answered')
      else if (stuck || page.number === mostPages || Date.now() > deadline) stop('it holds too many events')
      else {
        relay.send(['CLOSE', `page-${page.number}`])
        request(page.oldest)
      }
    }

    request()
  })
}
