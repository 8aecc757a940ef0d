import { startChain } from '../../test/chain.ts'
import { startDatabaseServer } from '../../test/database-server.ts'
import { type Contender, contest } from '../contest.ts'
import { assertSettles, type Payer, paidLoad, startFareboxNode } from '../farebox.ts'
import { startX402, x402Load } from '../peers/x402.ts'
import type { Suite } from '../report.ts'

/** Paid `echo` on a node whose store is a PostgreSQL on the same machine, with its default, durable settings. */
export const run: Suite = async () => {
  const [chain, database] = await Promise.all([startChain(), startDatabaseServer()])
  const [node, x402] = await Promise.all([
    startFareboxNode(chain, { databaseUrl: database.url }),
    startX402(),
  ])
  const buyer = await chain.buyer({ usdc: 10n ** 12n })
  const everyone: Payer[] = []

  async function farebox(sessions: number, callsEach: number): Promise<Contender> {
    const payers: Payer[] = []
    for (let count = 0; count < sessions; count++) {
      payers.push({
        session: await chain.session({ buyer, service: node.service, deposit: 10n ** 8n }),
        total: 0n,
      })
    }
    everyone.push(...payers)
    return paidLoad(chain, node, { buyer, payers: payers.map((payer) => [payer]), callsEach })
  }

  try {
    const { many, one, peer } = await contest({
      many: await farebox(64, 120),
      peer: await x402Load(x402, 64, 10),
      one: await farebox(1, 500),
    })
    await assertSettles(node, everyone)
    return [
      { name: 'Farebox on PostgreSQL, 64 sessions', value: many.perSecond, unit: 'calls/s' },
      { name: "  the node's CPU, without the database's", value: many.cpuMicroseconds, unit: 'µs/call' },
      { name: '  p50', value: many.p50Ms, unit: 'ms' },
      { name: '  p99', value: many.p99Ms, unit: 'ms' },
      { name: 'Farebox on PostgreSQL, 1 session', value: one.perSecond, unit: 'calls/s' },
      { name: 'x402, 64 channels', value: peer.perSecond, unit: 'calls/s' },
      {
        name: '64 sessions, against x402',
        value: many.perSecond / peer.perSecond,
        unit: '×',
        target: { atLeast: 5 },
      },
    ]
  } finally {
    await Promise.all([node.stop(), x402.stop()])
    await Promise.all([chain.stop(), database.stop()])
  }
}
