import { envelopeOf, eventSchema, kinds } from './event.ts'
import { type Conversation, converse, type Relays } from './socket.ts'

export interface Listener {
  /** An unverified envelope, from an event that has just been published. */
  onRevocation(envelope: unknown): void
  /** The subscription has started, or started again. Whatever was published before it went unheard. */
  onListening(): void
}

const firstRetry = 500
const longestRetry = 60_000

/**
 * Listens to one relay for new revocations, reconnecting until the returned function is called. It asks for
 * the whole kind, which is little traffic, so that it need not be renewed as delegations come and go.
 */
export function subscribe(relays: Relays, url: string, listener: Listener): () => void {
  let relay: Conversation
  let timer: ReturnType<typeof setTimeout> | undefined
  let retry = firstRetry

  function open(): void {
    const openedAt = Date.now()
    let listening = false
    const reopen = (): void => {
      relay.close()
      retry = Date.now() - openedAt > longestRetry ? firstRetry : Math.min(retry * 2, longestRetry)
      timer = setTimeout(open, retry)
    }
    const receive = ([type, , body]: unknown[]): void => {
      const event = type === 'EVENT' && eventSchema.safeParse(body).data
      if (event) listener.onRevocation(envelopeOf(event))
      if (type === 'CLOSED') reopen()
      if (type !== 'EOSE' || listening) return
      listening = true
      listener.onListening()
    }
    relay = converse(relays, url, receive, reopen)
    relay.send(['REQ', 'revocations', { kinds: [kinds.revocation], limit: 1 }])
  }

  open()
  return () => {
    clearTimeout(timer)
    relay.close()
  }
}
