import type { DelegationChain } from '../protocol/DelegationChain.ts'
import { quote } from '../protocol/Refusal.ts'
import type { Revocation } from '../protocol/Revocation.ts'
import { chainEvents, type NostrEvent, revocationEvent } from './event.ts'
import { read } from './read.ts'
import { converse, defaultTimeout, type Relays } from './socket.ts'

export interface Receipt {
  url: string
  /** The relay served the event back. Its "OK" alone is only a promise. */
  confirmed: boolean
  cause?: string
}

export interface Publication {
  /** Two relays serve it, or the only one does. */
  published: boolean
  receipts: Receipt[]
}

const rounds = 3
const pause = 500

export function publishRevocation(relays: Relays, revocation: Revocation): Promise<Publication> {
  return publish(relays, [revocationEvent(relays.crypto, revocation)])
}

/** Makes the addresses and scopes of every link public. */
export function publishChain(relays: Relays, chain: DelegationChain): Promise<Publication> {
  return publish(relays, chainEvents(relays.crypto, chain))
}

async function publish(relays: Relays, events: NostrEvent[]): Promise<Publication> {
  const needed = Math.max(1, Math.min(2, relays.urls.length))
  let receipts: Receipt[] = relays.urls.map((url) => ({ url, confirmed: false }))
  for (let round = 1; ; round++) {
    receipts = await Promise.all(
      receipts.map((last) => (last.confirmed ? last : deliver(relays, last.url, events))),
    )
    const published = receipts.filter(({ confirmed }) => confirmed).length >= needed
    if (published || round === rounds || receipts.length === 0) return { published, receipts }
    await new Promise((resolve) => setTimeout(resolve, pause * round))
  }
}

async function deliver(relays: Relays, url: string, events: NostrEvent[]): Promise<Receipt> {
  const cause = await offer(relays, url, events)
  if (cause) return { url, confirmed: false, cause }
  const missing = new Set(events.map(({ id }) => id))
  // Through `#t`, as verifiers will ask: a relay that does not index it is of no use to them.
  const tags = events.flatMap((event) => event.tags.find(([name]) => name === 't')?.[1] ?? [])
  const filter = { authors: events.map(({ pubkey }) => pubkey), '#t': tags }
  await read(relays, url, filter, ({ id }) => missing.delete(id))
  return missing.size === 0
    ? { url, confirmed: true }
    : { url, confirmed: false, cause: 'it did not serve it back' }
}

/** Resolves with why the relay did not take the events, if it did not. */
function offer(relays: Relays, url: string, events: NostrEvent[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    const waiting = new Set<unknown>(events.map(({ id }) => id))
    const timer = setTimeout(() => finish('it did not answer in time'), relays.timeout ?? defaultTimeout)
    const relay = converse(relays, url, receive, finish)

    function finish(cause?: string): void {
      clearTimeout(timer)
      relay.close()
      resolve(cause)
    }

    function receive([type, id, accepted, message]: unknown[]): void {
      if (type !== 'OK' || !waiting.delete(id)) return
      if (!accepted && !String(message).startsWith('duplicate'))
        finish(`it refused: ${quote(String(message))}`)
      else if (waiting.size === 0) finish()
    }

    for (const event of events) relay.send(['EVENT', event])
  })
}
