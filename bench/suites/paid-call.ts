import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startRelay } from '../../cli/stack/relay.ts'
import { startChain } from '../../test/chain.ts'
import { startDatabaseServer } from '../../test/database-server.ts'
import { grant, newKey, type TestGrant } from '../../test/delegation.ts'
import { type Contender, contest, runRound } from '../contest.ts'
import { assertSettles, type FareboxNode, type Payer, paidLoad, startFareboxNode } from '../farebox.ts'
import { officialMcpLoad, startOfficialMcp } from '../peers/mcp.ts'
import { startX402, x402Load } from '../peers/x402.ts'
import type { Figure, Suite } from '../report.ts'
import { bulkBuyer } from '../sessions.ts'

/** Paid `echo` on the node, beside x402's batch-settlement server and an unpaid call on the official MCP SDK. */
export const run: Suite = async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'farebox-relay-'))
  const [chain, relay, database, x402, mcp] = await Promise.all([
    startChain(),
    startRelay({ port: 0, dataDir }),
    startDatabaseServer(),
    startX402(),
    startOfficialMcp(),
  ])
  chain.deployment.relays = [relay.url]
  const node = await startFareboxNode(chain)
  const threadless = await startFareboxNode(chain, { preload: new URL('../one-core.js', import.meta.url) })
  const replica = await startFareboxNode(chain, { databaseUrl: database.url })
  const opened: [FareboxNode, Payer[]][] = []

  async function farebox(
    on: FareboxNode,
    sessions: number,
    callsEach: number,
    granted?: TestGrant,
  ): Promise<Contender> {
    const buyer = await bulkBuyer(chain, on.service)
    const payers = await buyer.open(sessions, granted?.delegationId)
    opened.push([on, payers])
    if (granted) await fetch(`${on.url}/delegations`, { method: 'POST', body: JSON.stringify(granted.wire) })
    return paidLoad(chain, on, {
      buyer,
      payers: payers.map((payer) => [payer]),
      callsEach,
      meta:
        granted && ((args) => granted.stamp({ server: on.service.endpoint, tool: 'echo', arguments: args })),
    })
  }

  try {
    // The peer makes few calls in a round, so it gets more to be compiled in.
    await runRound(await x402Load(x402, 64, 15))
    const standings = await contest({
      'Farebox, 64 sessions': await farebox(node, 64, 180),
      'x402, 64 channels': await x402Load(x402, 64, 6),
      'Farebox, 64 sessions, no recovery thread': await farebox(threadless, 64, 60),
      'Official MCP server, unpaid, 64 connections': officialMcpLoad(mcp, 64, 50),
      'Farebox, 1 session': await farebox(node, 1, 1500),
      'x402, 1 channel': await x402Load(x402, 1, 200),
      'Farebox, P2WPKH agent, 64 sessions': await farebox(node, 64, 35, grant({ agent: newKey('p2wpkh') })),
      'Farebox, P2TR agent, 64 sessions': await farebox(node, 64, 25, grant({ agent: newKey('p2tr') })),
      'Farebox on PostgreSQL, 64 sessions': await farebox(replica, 64, 50),
      'Farebox on PostgreSQL, 1 session': await farebox(replica, 1, 150),
    })
    for (const [on, payers] of opened) await assertSettles(on, payers)

    type Name = keyof typeof standings
    const ratio = (name: string, ours: Name, theirs: Name, atLeast: number): Figure => ({
      name,
      value: standings[ours].perSecond / standings[theirs].perSecond,
      unit: '×',
      target: { atLeast },
    })
    const [headline, peer] = ['Farebox, 64 sessions', 'x402, 64 channels'] as const
    const { p50Ms, p99Ms } = standings[headline]
    return [
      ...Object.entries(standings).flatMap(([name, { perSecond, cpuMicroseconds }]): Figure[] => [
        { name, value: perSecond, unit: 'calls/s', bar: name.startsWith('Farebox') ? 'ours' : 'peer' },
        { name: '  server CPU', value: cpuMicroseconds, unit: 'µs/call' },
      ]),
      ratio('64 sessions, against x402 (the goal is 30)', headline, peer, 20),
      ratio('1 session, against x402 (the goal is 8)', 'Farebox, 1 session', 'x402, 1 channel', 5),
      ratio('64 sessions, against unpaid MCP', headline, 'Official MCP server, unpaid, 64 connections', 1.3),
      ratio(
        'With the recovery thread, against without',
        headline,
        'Farebox, 64 sessions, no recovery thread',
        1,
      ),
      { name: '64 sessions, p50', value: p50Ms, unit: 'ms' },
      { name: '64 sessions, p99 over p50', value: p99Ms / p50Ms, unit: '×', target: { atMost: 5 } },
      ratio('Delegated (P2WPKH), against x402', 'Farebox, P2WPKH agent, 64 sessions', peer, 8),
      ratio('Delegated (P2TR), against x402', 'Farebox, P2TR agent, 64 sessions', peer, 5),
      ratio('On PostgreSQL, against x402', 'Farebox on PostgreSQL, 64 sessions', peer, 5),
    ]
  } finally {
    await Promise.all([node, threadless, replica, x402, mcp].map((server) => server.stop()))
    await Promise.all([chain.stop(), relay.close(), database.stop()])
    await rm(dataDir, { recursive: true })
  }
}
