import { finalizeEvent, generateSecretKey, verifyEvent } from 'nostr-tools/pure'
import { describe, expect, it } from 'vitest'
import { crypto, grant, newKey } from '../../test/delegation.ts'
import {
  cutOffRelay,
  deadRelay,
  eventAbout,
  healthyRelay,
  lyingRelay,
  relaysAt,
  scriptedRelay,
  silentRelay,
} from '../../test/relays.ts'
import * as Envelope from '../protocol/Envelope.ts'
import * as Revocation from '../protocol/Revocation.ts'
import { type NostrEvent, revocationEvent } from './event.ts'
import { findDelegation, findRevocations } from './lookup.ts'
import { publishChain, publishRevocation } from './publish.ts'
import { read } from './read.ts'
import { converse } from './socket.ts'
import { parseRelayUrls } from './urls.ts'

const granted = grant()
const { id } = granted.chain.leaf
const lookUp = (urls: string[], options = {}) => findRevocations(relaysAt(urls, options), [granted.chain])

/** Gives the relay's answers. */
function store(url: string, events: unknown[]): Promise<unknown[][]> {
  return new Promise((resolve, reject) => {
    const answers: unknown[][] = []
    const onMessage = (message: unknown[]) => {
      if (answers.push(message) < events.length) return
      relay.close()
      resolve(answers)
    }
    const relay = converse(relaysAt([]), url, onMessage, reject)
    for (const event of events) relay.send(['EVENT', event])
  })
}

describe('a healthy relay', () => {
  it('has no revocation until one is published, and keeps it through a restart', async () => {
    const relay = await healthyRelay()
    expect(await lookUp([relay.url])).toMatchObject({ complete: true, revocations: [] })
    const revocation = granted.revoke()
    expect((await publishRevocation(relaysAt([relay.url]), revocation)).published).toBe(true)
    await relay.restart()
    const found = await findRevocations(relaysAt([relay.url]), [granted.subdelegate().chain])
    expect(found).toMatchObject({ complete: true, revocations: [revocation] })
  })

  it('is read past a page of junk, forgeries and revocations by strangers', async () => {
    const { url } = await healthyRelay()
    const stranger = newKey()
    const byStranger = Envelope.sign(
      Revocation.draft(crypto, { ...granted.chain.leaf, principal: stranger.address }),
      stranger,
    )
    const real = granted.revoke()
    const forged = { ...real, sig: byStranger.sig }
    await store(url, [
      eventAbout(id, JSON.stringify({ ...real, v: '1', id: 'edited' }), 1000),
      ...[byStranger, forged].map((each) => eventAbout(id, JSON.stringify(each))),
      ...Array.from({ length: 105 }, (_, index) => eventAbout(id, 'junk', 2000 + (index >> 3))),
    ])
    expect(await lookUp([url])).toMatchObject({ complete: true, revocations: [real] })
  })

  it('serves a published delegation by its id', async () => {
    const relays = relaysAt([(await healthyRelay()).url])
    expect(await findDelegation(relays, id)).toBeUndefined()
    expect((await publishChain(relays, granted.subdelegate().chain)).published).toBe(true)
    expect((await findDelegation(relays, id))?.root.envelope).toEqual(granted.wire.delegation)
  })

  it('refuses forged and malformed events, and keeps only the newest of one address', async () => {
    const { url } = await healthyRelay()
    const key = generateSecretKey()
    const version = (created_at: number) =>
      finalizeEvent(
        {
          kind: 30085,
          tags: [
            ['d', 'x'],
            ['t', id],
          ],
          content: '',
          created_at,
        },
        key,
      )
    expect(await store(url, [{ ...version(9), content: 'edited' }])).toEqual([
      ['OK', version(9).id, false, expect.stringMatching(/^invalid/)],
    ])
    expect((await store(url, [{ id: 5 }]))[0][0]).toBe('NOTICE')
    expect(await store(url, [{ ...version(9), kind: 'x' }])).toEqual([
      ['OK', version(9).id, false, expect.stringMatching(/^invalid:/)],
    ])
    for (const time of [1, 3, 2]) await store(url, [version(time)])
    const times: number[] = []
    await read(relaysAt([]), url, { '#t': [id] }, (event) => times.push(event.created_at))
    expect(times).toEqual([3])
  })

  it('closes a request that is malformed, or whose answer is too large, and never cuts an answer short', async () => {
    const { url } = await healthyRelay()
    const ask = (filter: object) => read(relaysAt([]), url, filter, () => {})
    expect((await ask({ search: 'x' })).cause).toMatch(/it refused: "invalid:/)
    await store(
      url,
      Array.from({ length: 34 }, () => eventAbout(id, 'x'.repeat(250_000))),
    )
    expect(await ask({ '#t': [id] })).toMatchObject({
      status: 'no answer',
      cause: expect.stringContaining('too large'),
    })
  })

  it('tells a live subscriber only of events with its tag', async () => {
    const { url } = await healthyRelay()
    const heard: unknown[][] = []
    const listener = converse(
      relaysAt([]),
      url,
      (message) => heard.push(message),
      () => {},
    )
    listener.send(['REQ', 'live', { '#t': [id] }])
    await expect.poll(() => heard.length).toBe(1)
    const wanted = eventAbout(id)
    for (const event of [eventAbout('other'), wanted]) await store(url, [event])
    await expect
      .poll(() => heard.slice(1).map(([, , event]) => (event as NostrEvent).id))
      .toEqual([wanted.id])
    listener.close()
  })
})

describe('a relay that was not read to its end', () => {
  const answering = (...reply: unknown[]) =>
    scriptedRelay(([, subscription], send) =>
      send(reply[0], ...reply.slice(1).map((part) => part ?? subscription)),
    )
  const fullPage = () => {
    const events = Array.from({ length: 100 }, () => eventAbout(id, 'junk', 5000))
    return scriptedRelay(([type, subscription], send) => {
      if (type !== 'REQ') return
      for (const event of events) send('EVENT', subscription, event)
      send('EOSE', subscription)
    })
  }

  it.each([
    ['is dead', deadRelay, 'no answer'],
    ['refuses the query', () => answering('CLOSED', null, 'auth-required: who are you'), 'no answer'],
    ['reports an error', () => answering('NOTICE', 'ERROR: bad filter'), 'no answer'],
    ['ignores the filter', lyingRelay, 'no answer'],
    ['forges an event', () => lyingRelay({ ...eventAbout(id), content: 'edited' }), 'no answer'],
    ['hangs up partway', cutOffRelay, 'cut off'],
    ['has a full page of one second', fullPage, 'cut off'],
  ])('proves nothing when it %s', async (_case, start, status) => {
    expect(await lookUp([await start()])).toMatchObject({ complete: false, readings: [{ status }] })
  })

  it('proves nothing when it is silent, or ends another subscription', async () => {
    const { complete, readings } = await lookUp([await silentRelay(), await answering('EOSE', 'other')], {
      timeout: 200,
      quorum: 1,
    })
    expect([complete, ...readings.map(({ status }) => status)]).toEqual([false, 'no answer', 'no answer'])
  })

  it('still gives the revocation that it sent before it stopped', async () => {
    const revocation = granted.revoke()
    const url = await scriptedRelay(([, subscription], send, hangUp) => {
      send('EVENT', subscription, revocationEvent(crypto, revocation))
      hangUp()
    })
    expect(await lookUp([url])).toMatchObject({ complete: false, revocations: [revocation] })
  })
})

it('needs all relays but one to answer, or the quorum that is set, and none to be cut off', async () => {
  const [a, b] = [(await healthyRelay()).url, (await healthyRelay()).url]
  const [dead, lying, cutOff] = [await deadRelay(), await lyingRelay(), await cutOffRelay()]
  const isComplete = async (urls: string[], quorum?: number) => (await lookUp(urls, { quorum })).complete
  expect(await isComplete([])).toBe(false)
  expect(await isComplete([a, b, dead])).toBe(true)
  expect(await isComplete([a, lying, dead])).toBe(false)
  expect(await isComplete([a, lying, dead], 1)).toBe(true)
  expect(await isComplete([a, b, cutOff], 1)).toBe(false)
})

it('counts a revocation as published only when two relays serve it back', async () => {
  const [a, b] = [(await healthyRelay()).url, (await healthyRelay()).url]
  const forgetful = await scriptedRelay(([type, subject], send) =>
    type === 'EVENT' ? send('OK', (subject as NostrEvent).id, true, '') : send('EOSE', subject),
  )
  expect(await publishRevocation(relaysAt([a, forgetful]), granted.revoke())).toMatchObject({
    published: false,
    receipts: [{ confirmed: true }, { confirmed: false, cause: 'it did not serve it back' }],
  })
  expect((await publishRevocation(relaysAt([a, b, forgetful]), granted.revoke())).published).toBe(true)
})

it('makes events that another implementation accepts, with the tags that verifiers ask by', () => {
  const revocation = granted.revoke()
  const event = revocationEvent(crypto, revocation)
  expect(verifyEvent(event)).toBe(true)
  expect(event.tags.map(([name]) => name)).not.toContain('delegation')
  expect(event.tags.slice(0, 3)).toEqual([
    ['d', `oc-agent-rev:${revocation.id}`],
    ['t', id],
    ['t', granted.principal.address],
  ])
})

it('counts a relay once however it is spelled', () => {
  expect(parseRelayUrls([' wss://Relay.example/ ,relay.example', 'wss://relay.example:443'])).toEqual([
    'wss://relay.example',
  ])
  expect(() => parseRelayUrls(['https://relay.example'])).toThrow(/wss:/)
})
