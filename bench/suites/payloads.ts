import { startChain } from '../../test/chain.ts'
import { contest } from '../contest.ts'
import { assertSettles, paidLoad, startFareboxNode } from '../farebox.ts'
import { officialMcpLoad, startOfficialMcp } from '../peers/mcp.ts'
import { prose } from '../prose.ts'
import type { Figure, Suite } from '../report.ts'
import { bulkBuyer } from '../sessions.ts'

const sizes: [name: string, bytes: number, callsEachRound: number][] = [
  ['10 B', 0, 600],
  ['10 kB', 10_000, 200],
  ['1 MB', 1_000_000, 8],
  ['5 MB', 5_000_000, 3],
]

/** One paid `echo` at a time, of each size both ways, beside the same call unpaid on the official MCP SDK. */
export const run: Suite = async () => {
  const chain = await startChain()
  const [node, mcp] = await Promise.all([startFareboxNode(chain), startOfficialMcp()])
  try {
    const buyer = await bulkBuyer(chain, node.service)
    const payers = await buyer.open(1)
    const figures: Figure[] = []
    for (const [size, bytes, callsEach] of sizes) {
      const padding = prose(bytes)
      const { paid, unpaid } = await contest(
        {
          paid: await paidLoad(chain, node, { buyer, payers: [payers], callsEach, padding }),
          unpaid: officialMcpLoad(mcp, 1, callsEach, padding),
        },
        3,
      )
      figures.push(
        { name: `${size} each way, paid and stored, p50`, value: paid.p50Ms, unit: 'ms' },
        { name: '  the official MCP server, unpaid', value: unpaid.p50Ms, unit: 'ms' },
      )
    }
    await assertSettles(node, payers)
    return figures
  } finally {
    await Promise.all([node.stop(), mcp.stop()])
    await chain.stop()
  }
}
