import { zeroAddress } from 'viem'
import { afterAll, expect, test } from 'vitest'
import * as Market from '../../sdk/protocol/Market.ts'
import { insertService } from '../../test/catalogue.ts'
import { createDatabase } from '../../test/database.ts'
import type { Context } from '../context.ts'
import type { Prisma } from '../database.ts'
import { storeContents } from '../indexer/contents.ts'
import { reportCalls, rerank } from './rank.ts'
import { catalogueRouter } from './router.ts'

const { db, stop } = await createDatabase()
afterAll(stop)
const catalogue = catalogueRouter.createCaller({ db } as Context)

async function list(
  name: string,
  tools: Record<string, string>,
  fields: Partial<Prisma.ServiceCreateManyInput> = {},
) {
  const entries = Object.entries(tools)
  const service = await insertService(db, {
    name,
    live: true,
    uptime: 1,
    latencyMs: 50,
    toolCount: entries.length,
    ...fields,
  })
  const blank = { title: null, inputSchema: '{}', outputSchema: null, readOnly: true, idempotent: true }
  await storeContents(
    db,
    service,
    entries.map(([name, description], position) => ({ ...blank, name, description, position })),
  )
  await rerank(db, [service.id])
  return service.id
}
const rated = (score: number, paid: number) => ({
  ratings: 1,
  payers: 1,
  ratingWeight: paid,
  ratingSum: score * paid,
})

await list(
  'Writer',
  { spellCheck: 'Finds mistakes in Markdown.', now: 'The time.' },
  { price: 5000, ...rated(95, 5e6) },
)
const converter = await list(
  'Converter',
  { echo: 'Repeats.', markdown_to_html: 'Converts documents.' },
  { latencyMs: 5, calls: 9 },
)
await list(
  'Météo',
  { getHTTPForecast: 'Weather from GitHub.' },
  { category: 'mcp:weather', price: 10, ...rated(30, 5e6) },
)
await list('Sleeper', { markdown_lint: 'Checks style.' }, { live: false, ...rated(100, 9e6) })
await list('Paused', { markdown_toc: 'Lists headings.' }, { active: false })

const services = async (input: Parameters<typeof catalogue.search>[0]) =>
  (await catalogue.search(input)).services.map(({ name }) => name)
const tools = async (input: Parameters<typeof catalogue.tools>[0]) =>
  (await catalogue.tools(input)).tools.map(({ name }) => name)

test('with no search, live services come first, by rank', async () => {
  expect(await services({})).toEqual(['Writer', 'Converter', 'Météo', 'Sleeper'])
})

test.each(['markdown', ' MARKDOWN ', 'mardkown', 'markdwn', 'narkdown', 'markd'])(
  '"%s" finds Markdown, by name before description',
  async (q) => {
    expect(await services({ q })).toEqual(['Converter', 'Writer', 'Sleeper'])
    expect(await tools({ q })).toEqual(['markdown_to_html', 'spellCheck'])
  },
)

test.each([
  ['ehco', 'echo'],
  ['now', 'now'],
  ['spellcheck', 'spellCheck'],
  ['spell check', 'spellCheck'],
  ['http forecast', 'getHTTPForecast'],
  ['meteo', 'getHTTPForecast'],
  ['github', 'getHTTPForecast'],
  ['converting a document', 'markdown_to_html'],
  ['please turn my markdown into html', 'markdown_to_html'],
])('"%s" puts %s first', async (q, name) => {
  expect((await tools({ q }))[0]).toBe(name)
  expect((await catalogue.search({ q })).services[0]?.tools[0]).toMatchObject({ name, matches: true })
})

test('a correction is reported', async () => {
  expect((await catalogue.search({ q: 'wether forecast' })).corrected).toBe('weather forecast')
  expect((await catalogue.search({ q: 'weather' })).corrected).toBeNull()
})

test.each(['zzzzzz', `'); DROP TABLE "Tool"; --`, '!&|():*', '%', '\0', '\ud800', 'x'.repeat(50), '日本語'])(
  'the search %j finds nothing and breaks nothing',
  async (q) => {
    expect(await services({ q })).toEqual([])
    expect(await tools({ q })).toEqual([])
    expect(await services({ category: q.slice(0, 200) })).toEqual([])
    expect(await tools({ name: q })).toEqual([])
  },
)

test('filters and sorts', async () => {
  expect(await services({ category: 'mcp:weather' })).toEqual(['Météo'])
  expect(await services({ maxPrice: 1000n, live: true })).toEqual(['Converter', 'Météo'])
  expect(await services({ minRating: 95 })).toEqual(['Writer', 'Sleeper'])
  expect(await services({ sort: 'rating' })).toEqual(['Sleeper', 'Writer', 'Météo', 'Converter'])
  expect(await services({ sort: 'price' })).toEqual(['Météo', 'Converter', 'Sleeper', 'Writer'])
  expect(await services({ sort: 'newest' })).toEqual(['Sleeper', 'Météo', 'Converter', 'Writer'])
  for (const sort of ['calls', 'latency'] as const) expect((await services({ sort }))[0]).toBe('Converter')
  expect(await tools({ service: `${converter}`, name: 'echo' })).toEqual(['echo'])
  expect(await tools({ maxPrice: '10' })).toEqual(['getHTTPForecast'])
})

test('the overview counts what is listed', async () => {
  expect(await catalogue.overview()).toMatchObject({
    categories: [
      { name: 'mcp:test', services: 3 },
      { name: 'mcp:weather', services: 1 },
    ],
    ...{ services: 4, liveServices: 3, tools: 6, operators: 1, calls: 9n },
  })
  expect((await catalogue.operators({})).operators).toMatchObject([
    { address: zeroAddress, serviceCount: 5, calls: 9n },
  ])
})

test('what is not there is null', async () => {
  expect(await catalogue.service({ id: 2n ** 200n })).toBeNull()
  expect(await catalogue.operator({ address: `0x${'a'.repeat(40)}` })).toBeNull()
  expect(await tools({ service: `${2n ** 200n}` })).toEqual([])
})

test('a perfect score bought with dust does not pass an earned one, and free failures sink a seller', async () => {
  const earned = await list('Earned', { ping: '' }, rated(85, 1e6))
  await list('Bought', { ping: '' }, rated(100, 50))
  expect(await services({ q: 'ping' })).toEqual(['Earned', 'Bought'])
  await reportCalls(db, earned, { calls: 10, failures: 5 })
  expect(await services({ q: 'ping' })).toEqual(['Bought', 'Earned'])
  expect((await catalogue.service({ id: earned }))?.failureRate).toBe(0.5)
})

test("a seller's mended typo is corrected again, and a word that others use is kept", async () => {
  const id = await list('Careless', { fetch: 'The wether forecast.' })
  expect(await services({ q: 'wether' })).toEqual(['Careless'])
  await storeContents(db, await db.service.findUniqueOrThrow({ where: { id } }), [])
  expect(await services({ q: 'wether' })).toEqual(['Météo'])
  expect(await services({ q: 'forecst' })).toEqual(['Météo'])
})

test('of more matches than are sorted, the best ranked still come first', async () => {
  const many = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`crowd_${index}`, '']))
  await list('Crowd', many)
  await list('Star', { crowd_star: '' }, rated(99, 1e7))
  expect(await tools({ q: 'crowd', limit: 3 })).toEqual(['crowd_star', 'crowd_0', 'crowd_1'])
})

test('pages hold everything once', async () => {
  for (let count = 0; count < 30; count++) await list(`Bulk ${count}`, { [`bulk_${count}`]: '' })
  const pages = [await catalogue.search({ q: 'bulk' }), await catalogue.search({ q: 'bulk', page: 2 })]
  expect(pages[1]).toMatchObject({ total: 30, pages: 2 })
  expect(new Set(pages.flatMap((page) => page.services.map(({ id }) => id))).size).toBe(30)
  expect(await catalogue.search({ q: 'bulk', page: 3 })).toMatchObject({ services: [], total: 30 })

  const first = await catalogue.tools({ q: 'bulk', limit: 20 })
  const second = await catalogue.tools({ q: 'bulk', limit: 20, offset: first.next })
  expect(second.next).toBeNull()
  expect(new Set([...first.tools, ...second.tools].map(({ name }) => name)).size).toBe(30)
  expect(Market.toolPage.parse(JSON.parse(JSON.stringify(Market.toolPage.encode(first))))).toEqual(first)
})

test("a service's tools come a page at a time, and are found by any part of their text", async () => {
  const many = Array.from({ length: 30 }, (_, index) => [`t${index}`, index === 28 ? 'ÉTÉ, 100%' : ''])
  const id = await list('Long', Object.fromEntries(many))
  const page = async (input: { find?: string; page?: number }) => {
    const service = await catalogue.service({ id, ...input })
    return [service?.tools.map(({ name }) => name), service?.toolPages, service?.toolNames.length]
  }
  expect(await page({ page: 2 })).toEqual([['t25', 't26', 't27', 't28', 't29'], 2, 30])
  for (const find of [' été', '%', 'T28']) expect(await page({ find })).toEqual([['t28'], 1, 30])
})

test('what a search finds does not depend on how many better ranked services lack its words', async () => {
  const searches = ['markdown', 'crowd', 'weather html', 'converts markdown mistakes', 'repeats bulk time']
  const answers = () =>
    Promise.all(searches.flatMap((q) => [tools({ q }), tools({ q, limit: 2, offset: 1 }), services({ q })]))
  const before = await answers()
  expect(before[9]).toEqual(['markdown_to_html', 'spellCheck', 'echo'])

  const model = await db.service.findUniqueOrThrow({ where: { id: converter }, omit: { links: true } })
  const data = Array.from({ length: 600 }, (_, n) => ({ ...model, id: 1000 + n, rank: 1, toolCount: 0 }))
  await db.service.createMany({ data })
  await db.$executeRaw`INSERT INTO "ServiceWords" SELECT id, '', 'filler' FROM "Service" WHERE id >= 1000`
  expect(await answers()).toEqual(before)
  const { total, services: found } = await catalogue.search({ q: 'filler weather', sort: 'price' })
  expect([total, found[0]?.name]).toEqual([601, 'Météo'])
})

test('with no search, any page of tools follows on from the one before', async () => {
  await db.service.updateMany({ where: { name: 'Careless' }, data: { toolCount: 0 } })
  const all = await tools({ limit: 200 })
  for (const offset of [1, 2, 3, 150])
    expect(await tools({ offset, limit: 4 })).toEqual(all.slice(offset, offset + 4))
  const { tools: count } = await catalogue.overview()
  expect(await catalogue.tools({ offset: count - 3 })).toMatchObject({ tools: [{}, {}], next: null })
})
