import { attempt, type Crypto } from '../protocol/Crypto.ts'

/** What is used of a WebSocket. A browser's and the `ws` package's both fit. */
export interface Socket {
  send(text: string): void
  close(): void
  addEventListener(type: 'open' | 'close' | 'error', listener: () => void): void
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void
}

/** Which Nostr relays to use, and how to reach them. */
export interface Relays {
  urls: readonly string[]
  /** `(url) => new WebSocket(url)` in a browser; `openWebSocket` in Node. */
  connect(url: string): Socket
  crypto: Crypto
  /** How many must answer for "not revoked". By default all but one, and never fewer than one. */
  quorum?: number
  /** Milliseconds that a relay has for each page of an answer. */
  timeout?: number
}

export const defaultTimeout = 4000

export interface Conversation {
  /** May be called before the socket is open. */
  send(message: unknown[]): void
  close(): void
}

/** Speaks NIP-01's JSON arrays. `onEnd` is called once, unless this side closed first. */
export function converse(
  relays: Relays,
  url: string,
  onMessage: (message: unknown[]) => void,
  onEnd: (cause: string) => void,
): Conversation {
  const socket = attempt(() => relays.connect(url))
  let unsent: string[] | undefined = []
  let closed = false

  function close(): void {
    closed = true
    socket?.close()
  }

  function end(cause: string): void {
    if (closed) return
    close()
    onEnd(cause)
  }

  const lost = (): void => end(unsent ? 'it could not be reached' : 'it dropped the connection')
  if (!socket) queueMicrotask(lost)
  socket?.addEventListener('error', lost)
  socket?.addEventListener('close', lost)
  socket?.addEventListener('open', () => {
    for (const text of unsent ?? []) socket.send(text)
    unsent = undefined
  })
  socket?.addEventListener('message', ({ data }) => {
    if (closed) return
    const message: unknown = attempt(() => JSON.parse(String(data)))
    if (Array.isArray(message)) onMessage(message)
    else end('it sent something that is not Nostr')
  })
  return {
    send(message) {
      if (unsent) unsent.push(JSON.stringify(message))
      else if (!closed) socket?.send(JSON.stringify(message))
    },
    close,
  }
}
