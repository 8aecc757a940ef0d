import { randomUUID } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { BatchSettlementEvmScheme } from '@x402/evm/batch-settlement/client'
import { wrapFetchWithPayment, x402Client } from '@x402/fetch'
import { startRelay } from '../../cli/stack/relay.ts'
import { fileJournal } from '../../sdk/node.ts'
import { person, startChain } from '../../test/chain.ts'
import { grant } from '../../test/delegation.ts'
import { startFareboxNode } from '../farebox.ts'
import { connectTo, startServerForClient } from '../official-client.ts'
import { startX402 } from '../peers/x402.ts'
import { prose } from '../prose.ts'
import type { Figure, Suite } from '../report.ts'
import { type Echo, timeEchoes } from '../round-trips.ts'
import { type WalletBuyer, walletBuyer } from '../wallet-buyer.ts'

type Caller = WalletBuyer['call']

/** About 1 MB of arguments in small pieces, which cost more to put in order than one long text. */
const rows = Array.from({ length: 12_000 }, (_, id) => ({
  name: `Customer ${id}`,
  id,
  balance: id * 1.25,
  tags: ['new', 'eu'],
}))

const sizes: [name: string, padding: string, more: object, callsEachRound: number][] = [
  ['10 kB each way', prose(10_000), {}, 20],
  ['1 MB each way', prose(1_000_000), {}, 2],
  ['5 MB each way', prose(5_000_000), {}, 1],
  ['12,000 rows as arguments', '', { rows }, 2],
]

function echoOf(call: Caller, more = {}): Echo {
  return (text) => call({ text, ...more })
}

function x402Echo(url: string): Echo {
  const client = new x402Client().register('eip155:*', new BatchSettlementEvmScheme(person()))
  const paying = wrapFetchWithPayment(fetch, client)
  const headers = { 'content-type': 'application/json' }
  return async (text) =>
    (await paying(url, { method: 'POST', headers, body: JSON.stringify({ text }) })).json()
}

/** Gives a buyer a past, by copying the entries that one call with an idempotency key leaves. */
async function age({ home, call }: WalletBuyer, sessions: number, keyedCalls: number): Promise<void> {
  await call({ text: prose(200) }, randomUUID())
  const journal = fileJournal<object>(join(home, 'journal'))
  async function copy(kind: string, count: number, fields: (id: string) => object): Promise<void> {
    const [[key, value] = ['', {}]] = await journal.list(kind)
    for (let id = 1_000_000; id < 1_000_000 + count; id++)
      await journal.update(key.replace(/[^/]+$/, `${id}`), () => ({ ...value, ...fields(`${id}`) }))
  }
  await copy('session/', sessions, (id) => ({ id, state: 'settled', spent: '1000', finished: true }))
  await copy('call/', keyedCalls, (key) => ({ key }))
  journal.close()
}

async function small(plain: Caller, delegated: Caller, aged: Caller, x402: Echo): Promise<Figure[]> {
  const some = await timeEchoes({ plain: [echoOf(plain), 500] }, { atOnce: 16, rounds: 3 })
  const many = await timeEchoes({ plain: [echoOf(plain), 500] }, { atOnce: 500, rounds: 3 })
  // Those calls have warmed up our client and node, so the peer gets its turn.
  await timeEchoes({ x402: [x402, 75] }, { rounds: 1 })
  const one = await timeEchoes({
    plain: [echoOf(plain), 250],
    delegated: [echoOf(delegated), 100],
    aged: [echoOf(aged), 100],
    x402: [x402, 25],
  })
  const unit = 'calls/s'
  return [
    { name: "Farebox's client, with its journal on disk", value: one.plain.perSecond, unit },
    { name: '  its CPU', value: one.plain.cpuMs * 1000, unit: 'µs/call' },
    { name: '  under a delegation, with its audit log', value: one.delegated.perSecond, unit },
    { name: '  after 3,000 sessions and 20,000 calls with keys', value: one.aged.perSecond, unit },
    { name: '  16 at once', value: some.plain.perSecond, unit },
    { name: '  500 at once', value: many.plain.perSecond, unit },
    { name: "x402's client, with its storage in memory", value: one.x402.perSecond, unit },
    {
      name: "Farebox's client against x402's",
      value: one.plain.perSecond / one.x402.perSecond,
      unit: '×',
      target: { atLeast: 4 },
    },
  ]
}

async function large(plain: Caller, delegated: Caller, unpaid: Caller): Promise<Figure[]> {
  const figures: Figure[] = []
  for (const [name, padding, more, calls] of sizes) {
    const times = await timeEchoes(
      {
        plain: [echoOf(plain, more), calls],
        delegated: [echoOf(delegated, more), calls],
        unpaid: [echoOf(unpaid, more), calls],
      },
      { padding, rounds: 3 },
    )
    figures.push(
      { name: `${name}, p50`, value: times.plain.p50Ms, unit: 'ms' },
      { name: "  the client's CPU", value: times.plain.cpuMs, unit: 'ms' },
      { name: '  under a delegation', value: times.delegated.p50Ms, unit: 'ms' },
      { name: '  the official MCP client and server, unpaid', value: times.unpaid.p50Ms, unit: 'ms' },
    )
  }
  return figures
}

/** A buyer calling `echo` again and again, each client against its own server, signing as it goes. */
export const run: Suite = async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'farebox-relay-'))
  const [chain, relay] = await Promise.all([startChain(), startRelay({ port: 0, dataDir })])
  chain.deployment.relays = [relay.url]
  const [node, x402, mcp] = await Promise.all([startFareboxNode(chain), startX402(), startServerForClient()])
  try {
    const official = await connectTo(`${mcp.url}/mcp`)
    const plain = await walletBuyer(chain, node.service)
    const delegated = await walletBuyer(chain, node.service, grant())
    const aged = await walletBuyer(chain, node.service)
    await age(aged, 3000, 20_000)
    const figures = [
      ...(await small(plain.call, delegated.call, aged.call, x402Echo(`${x402.url}/echo`))),
      ...(await large(plain.call, delegated.call, (args) =>
        official.callTool({ name: 'echo', arguments: args }),
      )),
    ]
    await Promise.all([plain.finish(), delegated.finish(), aged.finish(), official.close()])
    return figures
  } finally {
    await Promise.all([node.stop(), x402.stop(), mcp.stop()])
    await Promise.all([chain.stop(), relay.close()])
    await rm(dataDir, { recursive: true })
  }
}
