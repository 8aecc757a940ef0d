import { once } from 'node:events'
import { mkdirSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  type ClientContext,
  createOutgoingEventMessage,
  EventUtils,
  type IncomingMessage,
  LogLevel,
} from '@nostr-relay/common'
import { NostrRelay } from '@nostr-relay/core'
import { type WebSocket, WebSocketServer } from 'ws'
import * as z from 'zod'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import { eventSchema } from '../../sdk/relays/event.ts'
import { SlowLane } from '../../sdk/system/slow-lane.ts'
import { matches, RelayEvents } from './relay-events.ts'

// Other OC Agent clients tag revocations `delegation`, which the library would refuse as a broken NIP-26 proof.
EventUtils.extractDelegationTag = () => undefined

const limitation = {
  max_message_length: 256 * 1024,
  max_subscriptions: 20,
  max_limit: 500,
  max_event_tags: 2000,
}
const mostConnections = 1000
const mostUnreadBytes = 32 * 1024 * 1024

const whole = z.int().nonnegative().optional()
const hashes = z.array(Envelope.hash).max(500).optional()
const filter = z
  .object({
    ids: hashes,
    authors: hashes,
    kinds: z.array(z.int()).max(50).optional(),
    since: whole,
    until: whole,
    limit: whole,
  })
  .catchall(z.array(z.string()).max(500))
  .refine((given) =>
    Object.keys(given).every((key) => /^(?:#[a-zA-Z]|ids|authors|kinds|since|until|limit)$/.test(key)),
  )
const subscription = z.string().min(1).max(64)
const message = z.union([
  z.tuple([z.literal('EVENT'), eventSchema.refine(({ tags }) => tags.length <= limitation.max_event_tags)]),
  z.tuple([z.literal('REQ'), subscription, filter], filter).refine((parts) => parts.length <= 12),
  z.tuple([z.literal('CLOSE'), subscription]),
])

/** NIP-01 wants an `OK` for each event and a `CLOSED` for each refused request, so that no client is left waiting. */
function refusalOf(sent: unknown): unknown[] {
  const [type, subject] = Array.isArray(sent) ? sent : []
  const id = Envelope.hash.safeParse(Object(subject).id).data
  if (type === 'EVENT' && id)
    return ['OK', id, false, 'invalid: the event is malformed, or has too many tags']
  if (type === 'REQ' && subscription.safeParse(subject).success) {
    return ['CLOSED', subject, 'invalid: a filter is malformed or too large']
  }
  return ['NOTICE', 'invalid: not a NIP-01 message']
}

export interface RunningRelay {
  url: string
  close(): Promise<void>
}

/** A Nostr relay on loopback that keeps its events across restarts. Plain HTTP gets its NIP-11 document. */
export async function startRelay({
  port,
  dataDir,
}: {
  port: number
  dataDir: string
}): Promise<RunningRelay> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 })
  const events = new RelayEvents(dataDir)
  // With its caches on, the library would hide a new revocation for a second.
  const relay = new NostrRelay(events, {
    filterResultCacheTtl: 0,
    eventHandlingResultCacheTtl: 0,
    maxSubscriptionsPerClient: limitation.max_subscriptions,
    logLevel: LogLevel.ERROR,
  })
  const clients = new Map<unknown, ClientContext>()
  relay.register({
    handleMessage(context, _message, next) {
      if (context.isOpen) clients.set(context.client, context)
      return next()
    },
  })
  // The library's own broadcast ignores tag filters.
  relay.register({
    async broadcast(event) {
      for (const context of clients.values()) {
        const socket = context.client as WebSocket
        if (socket.bufferedAmount > mostUnreadBytes) socket.terminate()
        for (const [id, filters] of context.subscriptions) {
          if (filters.some((each) => matches(each, event)))
            context.sendMessage(createOutgoingEventMessage(id, event))
        }
      }
    },
  })

  const server = createServer((_request, response) => {
    response.writeHead(200, { 'content-type': 'application/nostr+json', 'access-control-allow-origin': '*' })
    response.end(JSON.stringify({ name: 'Farebox local relay', supported_nips: [1, 11], limitation }))
  })
  server.maxConnections = mostConnections
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const sockets = new WebSocketServer({ server, maxPayload: limitation.max_message_length })
  const refusals = new SlowLane(200)
  async function answer(socket: WebSocket, text: string): Promise<void> {
    if (socket.bufferedAmount > mostUnreadBytes) return socket.terminate()
    const sent: unknown = attempt(() => JSON.parse(text))
    const parsed = message.safeParse(sent)
    if (parsed.success) return void (await relay.handleMessage(socket, parsed.data as IncomingMessage))
    socket.send(JSON.stringify(refusalOf(sent)))
    await sleep(refusals.wait())
  }
  sockets.on('connection', (socket) => {
    relay.handleConnection(socket)
    socket.on('error', () => socket.terminate())
    socket.on('close', () => {
      clients.delete(socket)
      relay.handleDisconnect(socket)
    })
    let [turn, waiting] = [Promise.resolve(), 0]
    socket.on('message', (data) => {
      // One message at a time, and none is read meanwhile, so a sender can't pile them up here.
      if (waiting++ === 0) socket.pause()
      turn = turn
        .then(() => answer(socket, String(data)))
        .catch(() => socket.terminate())
        .finally(() => --waiting === 0 && socket.resume())
    })
  })

  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      for (const socket of sockets.clients) socket.terminate()
      server.close().closeAllConnections()
      await once(server, 'close')
      await relay.destroy()
      await events.destroy()
    },
  }
}
