import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { buildBridge } from '../../scripts/build-bridge.ts'
import { connect as pair } from '../../sdk/bridge/connect.ts'
import { openBuyer } from '../../sdk/node.ts'
import { connect } from '../../server/database.ts'
import { migrate } from '../../server/migrate.ts'
import { startChain } from '../../test/chain.ts'
import { startDatabaseServer } from '../../test/database-server.ts'
import { serveFacilitator } from '../../test/facilitator.ts'
import { startMarket } from '../../test/market.ts'
import { startFareboxNode } from '../farebox.ts'
import { type Figure, median, type Suite } from '../report.ts'
import { type Echo, timeEchoes } from '../round-trips.ts'

const launches = 9

/** The single file that buyers download, driven by the official client, beside the SDK on the same budget and node. */
export const run: Suite = async () => {
  const [chain, database, home] = await Promise.all([
    startChain(),
    startDatabaseServer(),
    mkdtemp(join(tmpdir(), 'farebox-bench-')),
  ])
  const script = join(home, 'farebox.mjs')
  const [node] = await Promise.all([
    startFareboxNode(chain),
    migrate(database.url, 'prisma/migrations'),
    buildBridge(script),
  ])
  const db = connect(database.url)
  const facilitator = await serveFacilitator(chain, db)
  const market = await startMarket(chain.deployment, facilitator.url)
  try {
    await pair({
      home,
      market: market.url,
      limits: { budget: 100_000_000n },
      demo: true,
      say() {},
      async ask() {},
    })
    const { client } = await openBuyer(home)
    market.list(node.service, await client.tools(node.service.id))
    const direct: Echo = async (text) => (await client.call(node.service.id, 'echo', { text })).result
    const figures = await measure(script, home, `echo_s${node.service.id}`, direct)
    await client.close()
    return figures
  } finally {
    market.stop()
    await Promise.all([node.stop(), facilitator.stop()])
    await db.$disconnect()
    await Promise.all([chain.stop(), database.stop(), rm(home, { recursive: true })])
  }
}

async function measure(script: string, home: string, name: string, direct: Echo): Promise<Figure[]> {
  async function launch(): Promise<Client> {
    const mcp = new Client({ name: 'bench', version: '1' })
    await mcp.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [script, 'mcp'],
        env: { FAREBOX_HOME: home },
      }),
    )
    return mcp
  }
  const [handshakes, lists]: [number[], number[]] = [[], []]
  for (let count = 0; count < launches; count++) {
    const start = performance.now()
    const mcp = await launch()
    handshakes.push(performance.now() - start)
    const { tools } = await mcp.listTools()
    lists.push(performance.now() - start)
    if (!tools.some((tool) => tool.name === name)) throw new Error(`The bridge did not list ${name}.`)
    await mcp.close()
  }

  const mcp = await launch()
  const bridged: Echo = (text) => mcp.callTool({ name, arguments: { text } })
  const small = await timeEchoes({ direct: [direct, 400], bridged: [bridged, 400] })
  const large = await timeEchoes({ direct: [direct, 5], bridged: [bridged, 5] }, 'x'.repeat(1_000_000))
  await mcp.close()
  const added = (times: typeof small): number =>
    median(times.bridged.latenciesMs) - median(times.direct.latenciesMs)
  return [
    { name: 'A paid call from the SDK, p50', value: median(small.direct.latenciesMs), unit: 'ms' },
    { name: 'A paid call through the bridge, p50', value: median(small.bridged.latenciesMs), unit: 'ms' },
    { name: 'The bridge adds', value: added(small), unit: 'ms', target: { atMost: 2 } },
    { name: 'The bridge adds, with 1 MB each way', value: added(large), unit: 'ms' },
    {
      name: 'From launch to the answer to initialize',
      value: median(handshakes),
      unit: 'ms',
      target: { atMost: 500 },
    },
    { name: 'From launch to the list of tools', value: median(lists), unit: 'ms' },
  ]
}
