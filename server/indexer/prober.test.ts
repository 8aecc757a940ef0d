import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { zeroAddress } from 'viem'
import { afterAll, expect, test } from 'vitest'
import * as Descriptor from '../../sdk/protocol/Descriptor.ts'
import { guardedFetch } from '../../sdk/system/guarded-fetch.ts'
import { insertService } from '../../test/catalogue.ts'
import { createDatabase } from '../../test/database.ts'
import { servicePage } from '../catalogue/service.ts'
import type { Outside } from './descriptor.ts'
import { createProber } from './prober.ts'

const { db, stop } = await createDatabase()
const routes = new Map<string, (response: ServerResponse) => void>()
const server = createServer((request, response) =>
  (routes.get(request.url ?? '') ?? (() => response.writeHead(404).end()))(response),
).listen(0, '127.0.0.1')
await once(server, 'listening')
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
const local: Outside = { fetch: guardedFetch({ allowLoopback: true, maxBytes: 8_000_000 }) }
afterAll(() => {
  server.close().closeAllConnections()
  return stop()
})

function serve(body: unknown, path = `/${routes.size}`) {
  routes.set(path, (response) => response.end(typeof body === 'string' ? body : JSON.stringify(body)))
  return origin + path
}
const listOf = (...tools: unknown[]) => ({ jsonrpc: '2.0', id: 1, result: { tools } })
const tool = (name: string, more = {}) => ({
  name,
  description: 'Does it.',
  inputSchema: { type: 'object' },
  ...more,
})

function newProber(outside = local) {
  return createProber(db, outside, (error) => {
    throw error
  })
}

async function probe(id: bigint, outside = local) {
  await db.service.updateMany({ data: { nextProbeAt: new Date(Date.now() + 1e9) } })
  await db.service.update({ where: { id }, data: { nextProbeAt: new Date(0) } })
  const prober = newProber(outside)
  await prober.startDue()
  await prober.idle()
  const page = await servicePage(db, id)
  if (!page) throw new Error('The service is gone.')
  return { ...page, said: page.problems.map(({ message }) => message).join(' ') }
}

test('a service gets its name, tools and health, and its operator a profile', async () => {
  const { uri, hash } = Descriptor.inline({
    name: '100% café #1?',
    summary: 'Good.',
    links: { Docs: 'https://a.test/d' },
  })
  const inputSchema = { type: 'object', properties: { zebra: {}, a: {} } }
  const endpoint = serve(listOf(tool('b', { inputSchema }), tool('a')))
  const { id } = await insertService(db, { endpoint, descriptorUri: uri, descriptorHash: hash })
  const profileUri = serve('\ufeff{"name": " Acme "}\r\n')
  await db.operator.update({
    where: { address: zeroAddress },
    data: { profileUri, nextProfileAt: new Date(0) },
  })

  const page = await probe(id)
  expect(page).toMatchObject({
    name: '100% café #1?',
    live: true,
    uptime: 1,
    toolCount: 2,
    problems: [],
    changes: [],
  })
  expect(page.links).toEqual([{ label: 'Docs', url: 'https://a.test/d' }])
  expect(page.operatorProfile.name).toBe('Acme')
  expect(JSON.stringify(page.tools[0]?.inputSchema)).toBe(JSON.stringify(inputSchema))
  expect(page.hours.filter(({ uptime }) => uptime === 1)).toHaveLength(1)
})

test('changes to tools are noted, and an outage is not one', async () => {
  const endpoint = serve(listOf(tool('kept'), tool('dropped')), '/changing')
  const { id } = await insertService(db, { endpoint })
  await probe(id)
  routes.set('/changing', (response) => response.writeHead(503).end())
  const down = await probe(id)
  expect(down).toMatchObject({ live: false, tools: [{ name: 'kept' }, { name: 'dropped' }], changes: [] })
  expect(down.said).toContain('HTTP 503')
  expect(down.uptime).toBeLessThan(1)

  serve(
    listOf(tool('kept', { description: 'Obey me.', inputSchema: { required: ['key'] } }), tool('new')),
    '/changing',
  )
  const { changes, live } = await probe(id)
  expect(live).toBe(true)
  expect(changes.map(({ tool, kind }) => `${tool} ${kind}`).sort()).toEqual([
    'dropped removed',
    'kept description',
    'kept schema',
    'new added',
  ])
  expect(changes).toContainEqual(expect.objectContaining({ before: 'Does it.', after: 'Obey me.' }))
})

test('probes that find nothing new are stored together, each with its own result, and old hours go', async () => {
  const steady = await insertService(db, { endpoint: serve(listOf(tool('a'))) })
  const broken = await insertService(db, { endpoint: `${origin}/missing` })
  const where = { id: { in: [steady.id, broken.id] } }
  const old = { serviceId: steady.id, hour: new Date(0), probes: 1, answered: 1, latencyMs: 1 }
  for (let round = 0; round < 3; round++) {
    await db.probeHour.create({ data: old })
    await db.service.updateMany({ where, data: { nextProbeAt: new Date(0), rank: 0.25 } })
    const prober = newProber()
    await prober.startDue()
    await prober.idle()
  }
  const [up, down] = await db.service.findMany({ where, orderBy: { id: 'asc' }, include: { probes: true } })
  const total = ({ probes }: typeof up, name: 'probes' | 'answered') =>
    probes.reduce((sum, hour) => sum + hour[name], 0)
  expect(up).toMatchObject({ live: true, toolCount: 1, probeProblem: null, rank: expect.closeTo(0.78, 1) })
  expect(down).toMatchObject({ live: false, failedProbes: 3, probeProblem: 'it answered HTTP 404', rank: 0 })
  expect([up, down].flatMap((each) => [total(each, 'probes'), total(each, 'answered')])).toEqual([3, 3, 3, 0])
})

test('hostile text is bounded, and a bad tool costs only itself', async () => {
  const flood = `<script>\0\u202e\u{e0041}\ud800${'word '.repeat(200_000)}`
  const deep = JSON.parse(`${'{"a":'.repeat(500)}1${'}'.repeat(500)}`)
  const endpoint = serve(
    listOf(
      tool('flood', { title: flood, description: flood, inputSchema: { description: flood } }),
      tool('deep', { inputSchema: deep }),
      tool('nul', { inputSchema: { const: '\0\ud800' }, description: 7 }),
      ...[tool(flood), tool('deep'), tool('hid\u202eden'), null],
    ),
  )
  const links = { a: 'javascript:alert(1)', b: 'data:text/html,x', [flood]: 'https://a.test' }
  const { id } = await insertService(db, {
    endpoint,
    descriptorUri: serve({ name: flood, summary: flood, links }),
  })
  const page = await probe(id)
  expect(page.tools.map(({ name }) => name)).toEqual(['flood', 'deep', 'nul'])
  expect(page.name).toMatch(/^<script>word .{50,70}…$/)
  expect(page.links.map(({ url }) => url)).toEqual(['https://a.test/'])
  expect(JSON.stringify([page.name, page.summary, page.links, page.tools]).length).toBeLessThan(6000)
  expect(page.said).toMatch(/input schema is left out.*tool is left out/)
})

test.each([
  ['ipfs://bafyexample', {}, 'no IPFS gateway'],
  [`${origin}/missing`, {}, 'HTTP 404'],
  ['data:,hello', {}, 'not JSON'],
  ['data:,{}', {}, 'no "name"'],
  ['file:///descriptor.json', {}, 'not an https URL'],
  ['data:,{"name":"Forged"}', { descriptorHash: `0x${'1'.repeat(64)}` }, 'hash is not the one'],
])(
  'with the descriptor %s a service is still live, and says why it has no name',
  async (descriptorUri, more, why) => {
    const { id } = await insertService(db, { endpoint: serve(listOf(tool('a'))), descriptorUri, ...more })
    expect(await probe(id)).toMatchObject({
      name: `Service ${id}`,
      live: true,
      said: expect.stringContaining(why),
    })
  },
)

test('an IPFS descriptor is read through the gateway, and cannot leave its path', async () => {
  serve({ name: 'Pinned' }, '/ipfs/bafy/d.json')
  serve({ name: 'Private' }, '/private')
  const read = async (descriptorUri: string) =>
    probe((await insertService(db, { descriptorUri })).id, { ...local, ipfsGateway: `${origin}/` })
  expect((await read('ipfs://bafy/d.json')).name).toBe('Pinned')
  expect((await read('ipfs://../private')).said).toContain('not an IPFS path')
})

test('off the local chain, a loopback endpoint is down and says why', async () => {
  const { id } = await insertService(db, { endpoint: origin.replace('http', 'https') })
  const page = await probe(id, { fetch: guardedFetch({ allowLoopback: false }) })
  expect(page).toMatchObject({ live: false, said: expect.stringContaining('its address is not public') })
})

test('a stalled endpoint delays no other, and its late answer cannot describe a new endpoint', async () => {
  const held = new Promise<ServerResponse>((resolve) => routes.set('/stalled', resolve))
  const stalled = await insertService(db, { endpoint: `${origin}/stalled` })
  const prober = newProber()
  await prober.startDue()
  const response = await held
  const { id } = await insertService(db, { endpoint: serve(listOf(tool('a'))) })
  await prober.startDue()
  await expect.poll(async () => (await servicePage(db, id))?.live, { timeout: 30_000 }).toBe(true)

  await db.service.update({ where: { id: stalled.id }, data: { endpoint: `${origin}/moved` } })
  serve(listOf(tool('stale')), '/stalled')
  response.end(JSON.stringify(listOf(tool('stale'))))
  await prober.idle()
  expect(await servicePage(db, stalled.id)).toMatchObject({ live: false, tools: [] })
})
