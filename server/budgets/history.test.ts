import Papa from 'papaparse'
import { afterAll, expect, test } from 'vitest'
import { startServer } from '../../test/server.ts'
import { sessionsCsv } from './sessions-csv.ts'

const server = await startServer()
const { chain, db } = server
afterAll(server.stop)

const owner = await chain.buyer()
const { budgets } = server.as(owner.address)
const [cheap, dear] = [await chain.service(), await chain.service({ pricePerCall: 1_000_000n })]
for (const [service, calls] of [
  [cheap, 3n],
  [dear, 2n],
  [cheap, 4n],
  [cheap, 0n],
] as const) {
  const { id } = await chain.session({ buyer: owner, service })
  await chain.settle(await chain.voucher(owner, id, calls * service.pricePerCall))
}
await server.index()

async function csv() {
  let text = ''
  for await (const piece of sessionsCsv(db, owner.address)) text += piece
  return text
}

test('spending adds up by day and by service, dearest first', async () => {
  const { days, services } = await budgets.spending()
  expect(days).toHaveLength(30)
  expect(days.reduce((sum, { spent }) => sum + spent, 0n)).toBe(2_007_000n)
  expect(services).toMatchObject([
    { id: dear.id, spent: 2_000_000n, calls: 2n },
    { id: cheap.id, spent: 7000n, calls: 7n },
  ])
})

test.each(['=1+1', '+1', '-1', '@SUM(A1)', '  =1', '\t=1', '＝1', 'a;=1+1', 'a;"=1', 'a\r\n=1', 'a",=1'])(
  'no cell starts a formula when a seller is named %j, whatever the separator',
  async (name) => {
    await db.service.update({ where: { id: dear.id }, data: { name } })
    const text = await csv()
    const cells = [...Papa.parse<string[]>(text, { delimiter: ',' }).data.flat(), ...text.split(/[;\t\n]/)]
    expect(cells.filter((cell) => /^[\s"]*[=+\-@＝]/.test(cell))).toEqual([])
  },
)

test('an ordinary name is exported as it is', async () => {
  const name = 'Café "A-1", +more'
  await db.service.update({ where: { id: dear.id }, data: { name } })
  expect(Papa.parse(await csv(), { header: true }).data[2]).toMatchObject({
    service: name,
    spent_usd: '2',
    price_usd: '1',
  })
})

test('paging and the export reach each of thousands of sessions once', async () => {
  const model = await db.session.findFirstOrThrow()
  await db.session.createMany({
    data: Array.from({ length: 2100 }, (_, n) => ({ ...model, id: BigInt(100 + n) })),
  })
  const ids = Papa.parse<{ session: string }>(await csv(), { header: true, skipEmptyLines: true }).data.map(
    ({ session }) => session,
  )
  expect([ids.length, new Set(ids).size]).toEqual([2104, 2104])

  const first = await budgets.sessions({ open: false })
  const second = await budgets.sessions({ open: false, cursor: first.next })
  expect([...first.sessions, ...second.sessions].map(({ id }) => `${id}`)).toEqual(ids.slice(0, 40))
})
