import { fileURLToPath } from 'node:url'
import type { Client } from '@modelcontextprotocol/client'
import { adoptDelegation } from '../../sdk/bridge/delegation.ts'
import { agentOf } from '../../sdk/bridge/pairing.ts'
import { openBuyer } from '../../sdk/node.ts'
import { grant } from '../../test/delegation.ts'
import { type Buyers, startBuyers } from '../buyers.ts'
import { launch } from '../official-client.ts'
import { prose } from '../prose.ts'
import { type Figure, median, type Suite } from '../report.ts'
import { type Echo, timeEchoes } from '../round-trips.ts'

const script = fileURLToPath(new URL('../../dist/bridge/farebox.mjs', import.meta.url))
const launches = 3

/** 100 sellers of 20 tools, each with ten described arguments. They are listed and searched, and never called. */
function crowd({ market, node }: Buyers): void {
  const properties = Object.fromEntries(
    Array.from({ length: 10 }, (_, n) => [`field${n}`, { type: 'string', description: prose(200) }]),
  )
  const inputSchema = { type: 'object', properties, required: ['field0'] }
  const tools = Array.from({ length: 20 }, (_, n) => ({
    name: `lookup${n}`,
    description: prose(500),
    inputSchema,
  }))
  for (let id = 1000n; id < 1100n; id++) market.list({ ...node.service, id }, tools)
}

async function startUp(home: string, name: string): Promise<Figure[]> {
  const [handshakes, lists, searches]: [number[], number[], number[]] = [[], [], []]
  for (let count = 0; count < launches; count++) {
    const start = performance.now()
    const mcp = await launch([script, 'mcp'], { FAREBOX_HOME: home })
    handshakes.push(performance.now() - start)
    const { tools } = await mcp.listTools()
    const listed = performance.now()
    lists.push(listed - start)
    const found = await mcp.callTool({ name: 'search_tools', arguments: { query: 'lookup7' } })
    searches.push(performance.now() - listed)
    if (tools.length !== 40 || !tools.some((tool) => tool.name === name))
      throw new Error(`The bridge did not list ${name} among 40 tools.`)
    if (!JSON.stringify(found).includes('lookup7_s')) throw new Error('The search found nothing.')
    await mcp.close()
  }
  const unit = 'ms'
  return [
    {
      name: 'From launch to the answer to initialize',
      value: median(handshakes),
      unit,
      target: { atMost: 500 },
    },
    { name: 'From launch to a list of 40 tools, out of 2,000', value: median(lists), unit },
    { name: 'The first search after it', value: median(searches), unit },
  ]
}

async function calls(direct: Echo, bridged: Echo, delegated: Echo): Promise<Figure[]> {
  const small = await timeEchoes({
    direct: [direct, 150],
    bridged: [bridged, 150],
    delegated: [delegated, 75],
  })
  const many = await timeEchoes({ bridged: [bridged, 200] }, { atOnce: 100, rounds: 3 })
  const unit = 'ms'
  const figures: Figure[] = [
    { name: 'A paid call from the SDK, p50', value: small.direct.p50Ms, unit },
    { name: 'Through the bridge', value: small.bridged.p50Ms, unit },
    { name: '  under a delegation', value: small.delegated.p50Ms, unit },
    { name: '  100 at once', value: many.bridged.perSecond, unit: 'calls/s' },
    { name: 'The bridge adds', value: small.bridged.p50Ms - small.direct.p50Ms, unit, target: { atMost: 2 } },
  ]
  for (const [size, bytes, count] of [
    ['10 kB', 1e4, 20],
    ['1 MB', 1e6, 2],
    ['5 MB', 5e6, 1],
  ] as const) {
    const times = await timeEchoes(
      { direct: [direct, count], bridged: [bridged, count] },
      { padding: prose(bytes), rounds: 3 },
    )
    figures.push({ name: `  with ${size} each way`, value: times.bridged.p50Ms - times.direct.p50Ms, unit })
  }
  return figures
}

/** The single file that buyers download, driven by the official client, beside the SDK on the same budget and node. */
export const run: Suite = async () => {
  const buyers = await startBuyers()
  try {
    const { id } = buyers.node.service
    const name = `echo_s${id}`
    const [plain, agent] = await Promise.all([buyers.pair('plain'), buyers.pair('agent')])
    await adoptDelegation(agent.home, agent.pairing, grant({ agent: agentOf(agent.pairing) }).wire)
    crowd(buyers)
    const starting = await startUp(plain.home, name)

    const [{ client }, bridge, delegated] = await Promise.all([
      openBuyer(plain.home),
      launch([script, 'mcp'], { FAREBOX_HOME: plain.home }),
      launch([script, 'mcp'], { FAREBOX_HOME: agent.home }),
    ])
    const direct: Echo = async (text) => (await client.call(id, 'echo', { text })).result
    const through =
      (mcp: Client): Echo =>
      (text) =>
        mcp.callTool({ name, arguments: { text } })
    const figures = await calls(direct, through(bridge), through(delegated))
    await Promise.all([client.close(), bridge.close(), delegated.close()])
    return [...figures, ...starting]
  } finally {
    await buyers.stop()
  }
}
