import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startRelay } from '../cli/stack/relay.ts'
import { connect as pair } from '../sdk/bridge/connect.ts'
import type { Granted } from '../sdk/bridge/pairing.ts'
import { listTools } from '../sdk/client/rpc.ts'
import { connect } from '../server/database.ts'
import { migrate } from '../server/migrate.ts'
import { startChain } from '../test/chain.ts'
import { startDatabaseServer } from '../test/database-server.ts'
import { serveFacilitator } from '../test/facilitator.ts'
import { startMarket } from '../test/market.ts'
import { type FareboxNode, startFareboxNode } from './farebox.ts'

export interface Buyers {
  /** For scratch files. */
  folder: string
  node: FareboxNode
  market: Awaited<ReturnType<typeof startMarket>>
  /** Makes a home folder that is paired with a budget of $100. */
  pair(name: string): Promise<{ home: string; pairing: Granted }>
  stop(): Promise<void>
}

/** All that a machine paired with a budget needs: a real chain, relay, facilitator and node, and a stand-in index. */
export async function startBuyers(): Promise<Buyers> {
  const folder = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
  const [chain, database, relay] = await Promise.all([
    startChain(),
    startDatabaseServer(),
    startRelay({ port: 0, dataDir: join(folder, 'relay') }),
  ])
  chain.deployment.relays = [relay.url]
  const [node] = await Promise.all([startFareboxNode(chain), migrate(database.url, 'prisma/migrations')])
  const db = connect(database.url)
  const facilitator = await serveFacilitator(chain, db)
  const market = await startMarket(chain.deployment, facilitator.url)
  market.list(node.service, await listTools(fetch, node.service.endpoint, 10_000), 100)
  return {
    folder,
    node,
    market,
    async pair(name) {
      const home = join(folder, name)
      const limits = { budget: 100_000_000n }
      return {
        home,
        pairing: await pair({ home, market: market.url, limits, demo: true, say() {}, async ask() {} }),
      }
    },
    async stop() {
      market.stop()
      await Promise.all([node.stop(), facilitator.stop()])
      await db.$disconnect()
      await Promise.all([chain.stop(), database.stop(), relay.close()])
      await rm(folder, { recursive: true })
    },
  }
}
