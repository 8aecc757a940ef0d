import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { finalizeEvent, generateSecretKey } from 'nostr-tools/pure'
import { onTestFinished } from 'vitest'
import { WebSocketServer } from 'ws'
import { startRelay } from '../cli/stack/relay.ts'
import { kinds, type NostrEvent } from '../sdk/relays/event.ts'
import type { Relays } from '../sdk/relays/socket.ts'
import { openWebSocket } from '../sdk/system/web-socket.ts'
import { crypto } from './delegation.ts'

/** The real relay, on a free port, with data of its own. */
export async function startTestRelay() {
  const dataDir = mkdtempSync(join(tmpdir(), 'farebox-relay-'))
  let relay = await startRelay({ port: 0, dataDir })
  const { url } = relay
  let isUp = true

  async function pause() {
    if (isUp) await relay.close()
    isUp = false
  }

  return {
    url,
    pause,
    async restart() {
      await pause()
      relay = await startRelay({ port: Number(new URL(url).port), dataDir })
      isUp = true
    },
    async stop() {
      await pause()
      rmSync(dataDir, { recursive: true, force: true })
    },
  }
}

export type TestRelay = Awaited<ReturnType<typeof startTestRelay>>

/** A real relay that lasts for the running test. */
export async function healthyRelay(): Promise<TestRelay> {
  const relay = await startTestRelay()
  onTestFinished(relay.stop)
  return relay
}

type Script = (
  message: [string, ...unknown[]],
  send: (...reply: unknown[]) => void,
  hangUp: () => void,
) => void

/** A relay that does what a script says, for the running test. */
export async function scriptedRelay(script: Script): Promise<string> {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 })
  server.on('connection', (socket) => {
    socket.on('error', () => {})
    socket.on('message', (data) =>
      script(
        JSON.parse(`${data}`),
        (...reply) => socket.send(JSON.stringify(reply)),
        () => socket.close(),
      ),
    )
  })
  await once(server, 'listening')
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate()
    server.close()
  })
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}`
}

export const silentRelay = () => scriptedRelay(() => {})

export async function deadRelay(): Promise<string> {
  const relay = await healthyRelay()
  await relay.pause()
  return relay.url
}

/** Sends one genuine event for whichever of these ids was asked for, and then hangs up. */
export const cutOffRelay = (ids?: string[]) =>
  scriptedRelay(([type, subscription, filter], send, hangUp) => {
    if (type !== 'REQ') return
    const id = (filter as { '#t'?: string[] })['#t']?.find((each) => ids?.includes(each) ?? true)
    if (!id) return send('EOSE', subscription)
    send('EVENT', subscription, eventAbout(id))
    hangUp()
  })

/** Answers every query with this event, as if that were all. */
export const lyingRelay = (event: unknown = eventAbout('something else')) =>
  scriptedRelay(([type, subscription], send) => {
    if (type !== 'REQ') return
    send('EVENT', subscription, event)
    send('EOSE', subscription)
  })

/** An event of the revocation kind, made by another implementation of Nostr. */
export function eventAbout(
  id: string,
  content = 'junk',
  created_at = Math.floor(Date.now() / 1000),
): NostrEvent {
  return finalizeEvent(
    {
      kind: kinds.revocation,
      tags: [
        ['t', id],
        ['delegation', id],
      ],
      content,
      created_at,
    },
    generateSecretKey(),
  )
}

/** The time-out is long, as a test that needs one to pass sets its own. */
export function relaysAt(urls: string[], options: Partial<Relays> = {}): Relays {
  return { urls, connect: openWebSocket, crypto, timeout: 20_000, ...options }
}
