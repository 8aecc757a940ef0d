import WebSocket from 'ws'

/** A socket to a relay, whose messages are bounded and whose closing never keeps the process waiting. */
export function openWebSocket(url: string): WebSocket {
  const socket = new WebSocket(url, { maxPayload: 1024 * 1024, handshakeTimeout: 10_000 })
  // A polite close waits half a minute for a silent peer.
  socket.close = () => socket.terminate()
  return socket
}
