import { HTTPFacilitatorClient } from '@x402/core/http'
import { validateDiscoveryExtension, withBazaar } from '@x402/extensions/bazaar'
import { afterAll, expect, test } from 'vitest'
import { demoTools } from '../../node-runtime/index.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Tills from '../../sdk/chain/Tills.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { listen } from '../../test/loopback.ts'
import { startTestNode } from '../../test/node.ts'
import { startServer } from '../../test/server.ts'
import { postPaid, stockClient } from '../../test/x402.ts'
import { units } from '../database.ts'
import { createProber } from '../indexer/prober.ts'
import { listQuery, listResources, searchQuery, searchResources } from './bazaar.ts'
import { queryRoute } from './query-route.ts'

const server = await startServer()
const { chain, db } = server
const inputSchema = {
  $id: 'https://example.com/ship',
  type: 'object',
  $defs: { place: { type: 'string' } },
  properties: { to: { $ref: '#/$defs/place' }, by: { $ref: 'https://example.com/carrier' } },
  required: ['to'],
}
const ship = {
  definition: { name: 'ship', description: 'Sends a parcel.', inputSchema },
  call: () => ({ content: [] }),
}
const node = await startTestNode(chain, { services: [{ tools: [...demoTools, ship] }, { price: 0n }] })
await server.index()
const prober = createProber(db, { fetch }, (error) => expect.unreachable(String(error)))
await prober.startDue()
await prober.idle()

const list = queryRoute(listQuery, (query) => listResources(server, query))
const search = queryRoute(searchQuery, (query) => searchResources(server, query))
const market = await listen((request) => (request.url.includes('/discovery/search') ? search : list)(request))
const { bazaar } = withBazaar(new HTTPFacilitatorClient({ url: market.url })).extensions
const till = Tills.addressOf(chain.deployment, node.owner.address)
afterAll(() => Promise.all([node.stop(), market.stop()]).then(server.stop))

const names = (entries: { resource: string }[]) => entries.map(({ resource }) => resource.split('/').at(-1))

test("x402's own Bazaar client lists each paid tool on both transports, and accepts every description", async () => {
  const { items, pagination } = await bazaar.listResources()
  expect(names(items)).toEqual(['wordcount', 'mcp', 'echo', 'mcp', 'ship', 'mcp'])
  expect(pagination).toEqual({ limit: 20, offset: 0, total: 6 })
  for (const { extensions } of items) {
    expect(validateDiscoveryExtension(extensions?.bazaar as never)).toEqual({ valid: true })
  }
})

test('it pages, filters and searches', async () => {
  const listed = async (query: object) => names((await bazaar.listResources(query)).items)
  expect(await listed({ offset: 1, limit: 2 })).toEqual(['mcp', 'echo'])
  expect(await listed({ type: 'http', offset: 1, payTo: till.toLowerCase() })).toEqual(['echo', 'ship'])
  for (const other of [
    { payTo: node.owner.address },
    { network: 'eip155:1' },
    { scheme: 'upto' },
    { type: 'a2a' },
  ]) {
    expect(await bazaar.listResources(other)).toMatchObject({ items: [], pagination: { total: 0 } })
  }
  await expect(bazaar.listResources({ limit: 0 })).rejects.toThrow('400')

  const first = await bazaar.search({ query: 'parcel', limit: 1 })
  const second = await bazaar.search({ query: 'parcel', cursor: first.pagination?.cursor ?? '' })
  expect([names(first.resources), names(second.resources), second.pagination?.cursor]).toEqual([
    ['ship'],
    ['mcp'],
    null,
  ])
})

test('an entry can be paid as it stands, and the index follows the money, through a reorg too', async () => {
  const buyer = await chain.buyer()
  const [{ resource: url, accepts, extensions }] = (await bazaar.search({ query: 'wordcount', type: 'http' }))
    .resources
  const payment = await stockClient(buyer).createPaymentPayload({
    x402Version: 2,
    resource: { url },
    accepts,
  })
  const { body } = (extensions as { bazaar: { info: { input: { body: object } } } }).bazaar.info.input
  const snapshot = await chain.test.snapshot()
  const { status, receipt } = await postPaid(url, body, payment)
  expect(status).toBe(200)
  await node.pause()
  await Chain.send(chain, buyer, Token.transferCall(chain, till, 200n))
  await Chain.send(
    chain,
    buyer,
    Tills.forwardCall(chain, node.owner.address, chain.deployment.contracts.usdc),
  )

  async function indexed() {
    await server.index()
    const rows = await db.tillPayment.findMany({
      where: { operator: node.owner.address },
      orderBy: { block: 'asc' },
    })
    const { calls, revenue, payers } = await db.service.findUniqueOrThrow({ where: { id: node.service.id } })
    return {
      rows: rows.map((row) => [
        row.serviceId,
        row.payer,
        units(row.amount),
        units(row.protocolFee),
        row.txHash,
      ]),
      totals: [units(calls), units(revenue), payers],
    }
  }
  expect(await indexed()).toEqual({
    rows: [
      [node.service.id, buyer.address, 1000n, 50n, receipt.transaction],
      [null, null, 200n, 10n, expect.any(String)],
    ],
    totals: [1n, 1000n, 1],
  })
  await chain.test.revert({ id: snapshot })
  await chain.test.mine({ blocks: 5 })
  expect(await indexed()).toEqual({ rows: [], totals: [0n, 0n, 0] })
})
