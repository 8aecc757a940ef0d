import assert from 'node:assert/strict'
import { createTRPCClient, httpLink } from '@trpc/client'
import superjson from 'superjson'
import * as Market from '../../sdk/protocol/Market.ts'
import { connect } from '../../server/database.ts'
import type { AppRouter } from '../../server/router.ts'
import { runUp } from '../../test/stack.ts'
import { fillMarket, firstService, operatorAt, operators, services, vocabulary } from '../large-market.ts'
import { type Figure, percentile, type Suite } from '../report.ts'

const samples = 100
const warmUps = 10

/** Evenly over orders of magnitude, from the commonest (0) to the rarest, in a fixed but scattered order. */
function zipf(size: number, turn: number, salt = 0): number {
  return Math.floor(size ** ((turn * (0.618 + salt * 0.137)) % 1)) - 1
}

const word = (turn: number, salt = 0): string => vocabulary[zipf(vocabulary.length, turn, salt)] ?? ''

const searches: Record<string, (turn: number) => string> = {
  'one word': word,
  'two words': (turn) => `${word(turn)} ${word(turn, 1)}`,
  'a typo': (turn) => word(turn).replace(/^(..)(.)(.)/, '$1$3$2'),
  'a sentence': (turn) => `how do I ${[0, 1, 2, 3, 4].map((salt) => word(turn, salt)).join(' the ')}`,
}

/** Each request goes over HTTP to the built web app, on the embedded PostgreSQL, and its answer is checked. */
export async function measure(web: string): Promise<Figure[]> {
  const { catalogue } = createTRPCClient<AppRouter>({
    links: [httpLink({ url: `${web}/api/trpc`, transformer: superjson })],
  })
  const tools = async (q: string): Promise<number> =>
    Market.toolPage.parse(
      await (await fetch(`${web}/api/tools?${new URLSearchParams({ q, limit: '20' })}`)).json(),
    ).tools.length
  const sorts = ['best', 'rating', 'price', 'calls', 'latency', 'newest'] as const
  const requests: Record<string, (turn: number) => Promise<number | undefined>> = {}
  for (const [kind, search] of Object.entries(searches)) {
    requests[`Tools, ${kind}`] = (turn) => tools(search(turn))
    requests[`Catalogue, ${kind}`] = async (turn) =>
      (await catalogue.search.query({ q: search(turn) })).services.length
  }
  Object.assign(requests, {
    'Tools, best ranked': () => tools(''),
    'Catalogue, sorted and paged': async (turn) =>
      (await catalogue.search.query({ sort: sorts[turn % sorts.length], page: 1 + turn })).services.length,
    'Categories and totals': async () => (await catalogue.overview.query()).tools,
    'Service page': async (turn) =>
      (await catalogue.service.query({ id: BigInt(firstService + zipf(services, turn)) }))?.settlements
        .length,
    'Operator page': async (turn) =>
      (await catalogue.operator.query({ address: operatorAt(1 + zipf(operators / 4, turn)) }))?.settlements
        .length,
    Operators: async (turn) => (await catalogue.operators.query({ page: 1 + (turn % 20) })).operators.length,
  } satisfies typeof requests)

  const figures: Figure[] = []
  for (const [name, request] of Object.entries(requests)) {
    const times: number[] = []
    for (let turn = 0; turn < warmUps + samples; turn++) {
      const start = performance.now()
      assert.ok(await request(turn), `"${name}" found nothing on turn ${turn}`)
      times.push(performance.now() - start)
    }
    figures.push({
      name: `${name}, p95`,
      value: percentile(times.slice(warmUps), 0.95),
      unit: 'ms',
      target: { atMost: 50 },
    })
  }
  return figures
}

export const run: Suite = async () => {
  const up = await runUp()
  const db = connect(up.file.database)
  try {
    await fillMarket(db)
    return await measure(up.file.web)
  } finally {
    await db.$disconnect()
    await up.stop()
  }
}
