import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import * as Sessions from '../../../sdk/chain/Sessions.ts'
import * as Service from '../../../sdk/protocol/Service.ts'
import * as X402 from '../../../sdk/protocol/X402.ts'
import { attachHost } from '../../../test/host.ts'
import { startServer } from '../../../test/server.ts'
import { paymentFor, postPaid } from '../../../test/x402.ts'

const key = 'the-sellers-own-key'
const operation = (operationId: string) => ({
  get: { operationId, responses: { 200: { description: 'OK' } } },
})
const paths = Object.fromEntries(['mirror', 'hold', 'large'].map((name) => [`/${name}`, operation(name)]))
const held: ServerResponse[] = []
const seen: { path?: string; key?: unknown }[] = []

const api = createServer(({ url: path, headers }, response) => {
  seen.push({ path, key: headers['x-member'] })
  if (path === '/hold') return void held.push(response)
  if (path === '/large') return void response.end('x'.repeat(5000))
  if (path === '/mirror') return void response.end(`you sent ${headers['x-member']}`)
  const info = { title: 'Mirrors', version: '1' }
  response.end(JSON.stringify({ openapi: '3.1.0', info, servers: [{ url: '/' }], paths }))
})
await once(api.listen(0, '127.0.0.1'), 'listening')
const { port } = api.address() as AddressInfo
const source = {
  kind: 'openapi',
  url: `http://127.0.0.1:${port}/openapi.json`,
  key,
  header: 'X-Member',
} as const

const patiently = { timeout: 45_000 }
const server = await startServer()
const { chain } = server
const guard = { allowLoopback: true, resolve: async () => ['127.0.0.1'] }
const quotas = { callsAtOnce: 2, requestsAtOnce: 3, bodyBytes: 2000, resultBytes: 2000 }
const host = await attachHost(server, { quotas, guard })
afterAll(async () => {
  await host.stop()
  api.close().closeAllConnections()
  await server.stop()
})

const buyer = await chain.buyer()
const free = await host.sell({ source, tools: ['mirror', 'hold', 'large'], price: 0n })
const paid = await host.sell({ source, tools: ['mirror'] })

async function paidCall(session?: { id: bigint }) {
  const { id } = session ?? (await chain.session({ buyer, service: paid.listing }))
  return paid.call('mirror', {}, await chain.voucher(buyer, id, 1000n))
}

async function withHost(changes: Parameters<typeof host.restart>[0]) {
  await host.restart(changes)
  onTestFinished(() => host.restart())
}

test('a built-in pack is sold by the call', async () => {
  const { listing, call } = await host.sell({ source: { kind: 'pack', pack: 'json' } })
  const { id } = await chain.session({ buyer, service: listing })
  const args = { json: '{"a":[1,2]}', query: 'a[1]' }
  expect((await call('json_query', args)).error.code).toBe(402)
  expect((await call('json_query', args, await chain.voucher(buyer, id, 1000n))).result.content[0].text).toBe(
    '2',
  )
})

test("a stock x402 buyer pays a hosted service under the host's prefix", async () => {
  const url = X402.url(paid.listing.endpoint, 'mirror')
  expect(await postPaid(url, {}, await paymentFor(url, buyer))).toMatchObject({
    status: 200,
    receipt: { success: true },
  })
})

test('only the tools that were chosen are sold', async () => {
  expect((await paid.call('large', {})).error.message).toBe('unknown tool: large')
})

test("an upstream's key reaches it, and no buyer, browser, log or row", async () => {
  const inspection = await free.api.hosting.inspect(source)
  expect(inspection).toMatchObject({ name: 'Mirrors', rehearsal: { tool: 'mirror', succeeded: true } })
  const answer = await free.call('mirror', {})
  expect(seen.at(-1)).toEqual({ path: '/mirror', key })
  expect(answer.result.content[0].text).toBe('you sent [redacted]')

  const rows = await server.db.hostedNode.findMany({ include: { services: true } })
  const pages = [await free.api.operate.overview({ page: 1 }), await free.api.hosting.config()]
  const everything = [inspection, rows, pages, host.logs]
  const text = JSON.stringify(everything, (_, value) => (typeof value === 'bigint' ? `${value}` : value))
  expect(text).not.toContain(key)
  expect(text).not.toContain(await host.tokenOf(free.owner.address))

  await free.api.hosting.replaceKey({ id: free.id, key: ' a-newer-key\r\n' })
  await host.step()
  await free.call('mirror', {})
  expect(seen.at(-1)?.key).toBe('a-newer-key')
})

test('no source is a command or a file', async () => {
  const draft = { tools: ['echo'], name: 'Mine', summary: '', category: 'mcp:test', price: 1n }
  const add = (source: object) => free.api.hosting.add({ ...draft, source: source as never })
  await expect(add({ kind: 'command', command: 'true' })).rejects.toMatchObject({ code: 'BAD_REQUEST' })
  const file = { kind: 'openapi', url: `file://${join(host.data, 'host.json')}` } as const
  await expect(add(file)).rejects.toThrow('it is not an https URL')
  await expect(free.api.hosting.inspect(file)).rejects.toThrow('it is not an https URL')
})

test('upstreams are reached only through the guard', async () => {
  await withHost({ guard: { ...guard, allowLoopback: false } })
  const before = seen.length
  for (const kind of ['mcp', 'openapi'] as const) {
    const { api } = await host.sell({ source: { kind, url: `https://api.example:${port}/` } })
    expect((await api.hosting.node())?.services[0].problem).toContain('its address is not public')
  }
  await expect(paid.api.hosting.inspect(source)).rejects.toThrow('it is not an https URL')
  expect((await paid.api.hosting.node())?.services[0].problem).toContain('it is not an https URL')
  expect(seen).toHaveLength(before)
})

test("one tenant's token, path and sessions are worth nothing at another's", async () => {
  const token = await host.tokenOf(free.owner.address)
  const status = (endpoint: string) =>
    fetch(Service.route(endpoint, 'status'), { headers: { authorization: `Bearer ${token}` } })
  expect((await status(paid.listing.endpoint)).status).toBe(401)
  expect(await (await status(free.listing.endpoint)).json()).toMatchObject({
    services: [`${free.listing.id}`],
  })
  const across = Service.route(free.listing.endpoint, `s/${paid.listing.id}/mcp`)
  expect((await fetch(across, { method: 'POST', body: '{}' })).status).toBe(404)

  const other = await host.sell({ source, tools: ['mirror'] })
  expect((await paidCall(await chain.session({ buyer, service: other.listing }))).error.code).toBe(402)
  const desk = await fetch(`${server.env.hosting?.url}/desk`, { method: 'POST', body: '"v1.guess"' })
  expect(desk.status).toBe(401)
})

test('a tenant at its limit of calls and requests slows nobody else, and can still be read by its operator', async () => {
  const calls = Array.from({ length: 4 }, () => free.call('hold', {}))
  expect(await Promise.race(calls)).toMatchObject({ status: 429, error: { code: 429 } })
  await expect.poll(() => held.length, patiently).toBe(2)
  expect(await paidCall()).toHaveProperty('result')
  expect((await free.api.operate.activity()).nodes).toMatchObject([{ problem: null }])
  expect(held).toHaveLength(2)

  for (const response of held.splice(0)) response.end('done')
  await expect.poll(() => held.length, patiently).toBe(1)
  held.pop()?.end('done')
  expect((await Promise.all(calls)).filter(({ result }) => result)).toHaveLength(3)
})

test('a request or a result past its size is refused', async () => {
  expect((await free.call('mirror', { padding: 'x'.repeat(2000) })).status).toBe(413)
  expect((await free.call('large', {})).error.message).toContain('limit of 2000 bytes')
})

test("each tenant has its own rate, and a full disk stops one's calls but not its settlements", async () => {
  const session = await chain.session({ buyer, service: paid.listing })
  await paidCall(session)
  writeFileSync(join(host.data, paid.hotKey, 'ballast'), Buffer.alloc(24_000_000, 1))
  const other = await host.sell({ source, tools: ['mirror'], price: 0n })
  await withHost({ quotas: { requestsPerMinute: 2, diskBytes: 24_000_000 } })

  const flood = await Promise.all(Array.from({ length: 6 }, () => free.call('mirror', {})))
  expect(flood.filter(({ result }) => result).length).toBeGreaterThanOrEqual(2)
  expect(flood.find(({ error }) => error).error.message).toContain('2 requests a minute')
  expect(await other.call('mirror', {})).toHaveProperty('result')

  expect((await paidCall()).error.message).toContain('disk space')
  expect((await paid.api.hosting.node())?.problem).toContain('disk quota')
  await paid.api.operate.settle({ id: session.id })
  await expect.poll(() => Sessions.get(chain, session.id), patiently).toMatchObject({ spent: 1000n })
})

test('services, tools and nodes are limited in number', async () => {
  const { hosting } = server.as((await chain.buyer()).address)
  const draft = { source, tools: ['mirror'], name: 'Mine', summary: '', category: 'mcp:test', price: 1n }
  const added = await Promise.allSettled(Array.from({ length: 7 }, () => hosting.add(draft)))
  expect(added.filter(({ status }) => status === 'fulfilled')).toHaveLength(5)
  const tools = Array.from({ length: 101 }, (_, index) => `tool${index}`)
  await expect(free.api.hosting.add({ ...draft, tools })).rejects.toMatchObject({ code: 'BAD_REQUEST' })

  const settings = server.env.hosting as { mostNodes: number }
  settings.mostNodes = 2
  onTestFinished(() => void Object.assign(settings, { mostNodes: 100 }))
  await expect(server.as(buyer.address).hosting.add(draft)).rejects.toThrow('no room')
  await expect(free.api.hosting.add(draft)).resolves.toHaveProperty('hotKey', free.hotKey)
})

test('a tenant whose node cannot start stops nobody else', async () => {
  const owner = await chain.buyer()
  const { hosting } = server.as(owner.address)
  const draft = { source, tools: ['mirror'], name: 'Unlisted', summary: '', category: 'mcp:test', price: 1n }
  const store = join(host.data, (await hosting.add(draft)).hotKey, 'store')
  mkdirSync(store, { recursive: true })
  writeFileSync(join(store, 'data.mdb'), 'damaged')
  const broken = await host.sell({ owner, source, tools: ['mirror'], price: 0n })
  await host.restart()

  expect((await broken.call('mirror', {})).status).toBe(503)
  expect((await hosting.node())?.problem).toContain('keeps trying')
  expect(await paidCall()).toHaveProperty('result')
})
