import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startRelay } from '../../cli/stack/relay.ts'
import { startChain } from '../../test/chain.ts'
import { grant, newKey, type TestGrant } from '../../test/delegation.ts'
import { type Contender, contest } from '../contest.ts'
import { assertSettles, type Payer, paidLoad, startFareboxNode } from '../farebox.ts'
import { officialMcpLoad, startOfficialMcp } from '../peers/mcp.ts'
import { startX402, x402Load } from '../peers/x402.ts'
import type { Figure, Suite } from '../report.ts'

/** Paid `echo` on the node, beside x402's batch-settlement server and an unpaid call on the official MCP SDK. */
export const run: Suite = async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'farebox-relay-'))
  const [chain, relay] = await Promise.all([startChain(), startRelay({ port: 0, dataDir })])
  chain.deployment.relays = [relay.url]
  const [node, x402, mcp] = await Promise.all([startFareboxNode(chain), startX402(), startOfficialMcp()])
  const buyer = await chain.buyer({ usdc: 10n ** 12n })
  const everyone: Payer[] = []

  async function farebox(sessions: number, callsEach: number, granted?: TestGrant): Promise<Contender> {
    const { service } = node
    const payers: Payer[] = []
    for (let count = 0; count < sessions; count++) {
      const session = await chain.session({
        buyer,
        service,
        deposit: 10n ** 8n,
        delegationId: granted?.delegationId,
      })
      payers.push({ session, total: 0n })
    }
    everyone.push(...payers)
    if (granted)
      await fetch(`${node.url}/delegations`, { method: 'POST', body: JSON.stringify(granted.wire) })
    return paidLoad(chain, node, {
      buyer,
      payers: payers.map((payer) => [payer]),
      callsEach,
      meta: granted && ((args) => granted.stamp({ server: service.endpoint, tool: 'echo', arguments: args })),
    })
  }

  try {
    const standings = await contest({
      'Farebox, 64 sessions': await farebox(64, 300),
      'x402, 64 channels': await x402Load(x402, 64, 10),
      'Official MCP server, unpaid, 64 connections': officialMcpLoad(mcp, 64, 150),
      'Farebox, 1 session': await farebox(1, 4000),
      'x402, 1 channel': await x402Load(x402, 1, 500),
      'Farebox, P2WPKH agent, 64 sessions': await farebox(64, 100, grant({ agent: newKey('p2wpkh') })),
      'Farebox, P2TR agent, 64 sessions': await farebox(64, 50, grant({ agent: newKey('p2tr') })),
    })
    await assertSettles(node, everyone)

    type Name = keyof typeof standings
    const ratio = (name: string, ours: Name, theirs: Name, atLeast: number): Figure => ({
      name,
      value: standings[ours].perSecond / standings[theirs].perSecond,
      unit: '×',
      target: { atLeast },
    })
    const { p50Ms, p99Ms } = standings['Farebox, 64 sessions']
    return [
      ...Object.entries(standings).flatMap(([name, { perSecond, cpuMicroseconds }]) => [
        { name, value: perSecond, unit: 'calls/s' },
        { name: '  server CPU', value: cpuMicroseconds, unit: 'µs/call' },
      ]),
      ratio('64 sessions, against x402', 'Farebox, 64 sessions', 'x402, 64 channels', 20),
      ratio(
        '64 sessions, against unpaid MCP',
        'Farebox, 64 sessions',
        'Official MCP server, unpaid, 64 connections',
        1.3,
      ),
      { name: '64 sessions, p50', value: p50Ms, unit: 'ms' },
      { name: '64 sessions, p99 over p50', value: p99Ms / p50Ms, unit: '×', target: { atMost: 5 } },
      ratio('1 session, against x402', 'Farebox, 1 session', 'x402, 1 channel', 5),
      ratio('Delegated (P2WPKH), against x402', 'Farebox, P2WPKH agent, 64 sessions', 'x402, 64 channels', 8),
      ratio('Delegated (P2TR), against x402', 'Farebox, P2TR agent, 64 sessions', 'x402, 64 channels', 5),
    ]
  } finally {
    await Promise.all([node.stop(), x402.stop(), mcp.stop()])
    await Promise.all([chain.stop(), relay.close()])
    await rm(dataDir, { recursive: true })
  }
}
