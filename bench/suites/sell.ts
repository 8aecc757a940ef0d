import { resolve } from 'node:path'
import { startChain, type TestChain } from '../../test/chain.ts'
import { contest } from '../contest.ts'
import { assertSettles, type FareboxNode, paidLoad, startFareboxNode } from '../farebox.ts'
import { launch } from '../official-client.ts'
import { prose } from '../prose.ts'
import type { Figure, Suite } from '../report.ts'
import { type Echo, type RoundTrips, timeEchoes } from '../round-trips.ts'
import { startServer } from '../server-process.ts'
import { walletBuyer } from '../wallet-buyer.ts'

const everything = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js')
const unit = 'ms'

function answering(call: (text: string) => Promise<string | undefined>): Echo {
  return async (text) => ({ content: [{ text: await call(text) }] })
}

/** The direct call's time, and what the node and the buyer's client add to it. */
async function compare(name: string, direct: Echo, sold: Echo): Promise<[Figure[], RoundTrips]> {
  const small = await timeEchoes({ direct: [direct, 150], sold: [sold, 150] })
  const large = await timeEchoes({ direct: [direct, 2], sold: [sold, 2] }, { padding: prose(1e6), rounds: 3 })
  const figures = [
    { name: `A direct call of ${name}, p50`, value: small.direct.p50Ms, unit },
    { name: "  the node and the buyer's client add", value: small.sold.p50Ms - small.direct.p50Ms, unit },
    { name: '  with 1 MB each way, direct', value: large.direct.p50Ms, unit },
    { name: '  with 1 MB each way, they add', value: large.sold.p50Ms - large.direct.p50Ms, unit },
  ]
  return [figures, small.direct]
}

async function signedAheadMs(chain: TestChain, node: FareboxNode): Promise<number> {
  const buyer = await chain.buyer()
  const payer = {
    session: await chain.session({ buyer, service: node.service, deposit: 10n ** 8n }),
    total: 0n,
  }
  const load = await paidLoad(chain, node, { buyer, payers: [[payer]], callsEach: 250, argument: 'message' })
  const { p50Ms } = (await contest({ load })).load
  await assertSettles(node, [payer])
  return p50Ms
}

/** server-everything's `echo`. */
async function sellStdioServer(chain: TestChain): Promise<Figure[]> {
  const [node, mcp] = await Promise.all([
    startFareboxNode(chain, { upstream: { command: process.execPath, args: [everything] } }),
    launch([everything]),
  ])
  try {
    const buyer = await walletBuyer(chain, node.service)
    const said = ({ content }: { content: readonly object[] }): string | undefined =>
      (content as { text?: string }[])[0]?.text?.slice('Echo: '.length)
    const [figures, direct] = await compare(
      'a stdio server',
      answering((message) => mcp.callTool({ name: 'echo', arguments: { message } }).then(said)),
      answering((message) => buyer.call({ message }).then(said)),
    )
    await buyer.finish()
    const value = (await signedAheadMs(chain, node)) - direct.p50Ms
    const name = '  the node alone adds, with its voucher check and sync'
    return figures.toSpliced(1, 0, { name, value, unit, target: { atMost: 1 } })
  } finally {
    await Promise.all([mcp.close(), node.stop()])
  }
}

async function sellRestApi(chain: TestChain): Promise<Figure[]> {
  const api = await startServer(new URL('../peers/rest-server.ts', import.meta.url))
  const node = await startFareboxNode(chain, { upstream: { openapi: `${api.url}/openapi.json` } })
  try {
    const buyer = await walletBuyer(chain, node.service)
    const post = (text: string): Promise<Response> =>
      fetch(`${api.url}/echo`, { method: 'POST', body: JSON.stringify({ text }) })
    const [figures] = await compare(
      'a REST API with fetch',
      answering(async (text) => (await (await post(text)).json()).text),
      answering(async (text) => Object((await buyer.call({ body: { text } })).structuredContent).text),
    )
    await buyer.finish()
    return figures
  } finally {
    await Promise.all([node.stop(), api.stop()])
  }
}

/** An `echo` of someone else's, called directly and bought through a node. */
export const run: Suite = async () => {
  const chain = await startChain()
  try {
    return [...(await sellStdioServer(chain)), ...(await sellRestApi(chain))]
  } finally {
    await chain.stop()
  }
}
