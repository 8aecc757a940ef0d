import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { BatchSettlementEvmScheme } from '@x402/evm/batch-settlement/client'
import { wrapFetchWithPayment, x402Client } from '@x402/fetch'
import { walletFunder } from '../../sdk/index.ts'
import { createNodeClient } from '../../sdk/node.ts'
import { person, startChain } from '../../test/chain.ts'
import { startFareboxNode } from '../farebox.ts'
import { startX402 } from '../peers/x402.ts'
import { median, type Suite } from '../report.ts'
import { type Echo, timeEchoes } from '../round-trips.ts'

/** One buyer calling `echo` again and again, each client against its own server, signing as it goes. */
export const run: Suite = async () => {
  const chain = await startChain()
  const [node, peer, home] = await Promise.all([
    startFareboxNode(chain),
    startX402(),
    mkdtemp(join(tmpdir(), 'farebox-bench-')),
  ])
  try {
    const { deployment } = chain
    const funder = walletFunder({ deployment, wallet: await chain.buyer(), signerKey: person().key })
    const client = await createNodeClient({ deployment, funder, home })
    const paidFetch = wrapFetchWithPayment(
      fetch,
      new x402Client().register('eip155:*', new BatchSettlementEvmScheme(person())),
    )
    let calls = 0n
    const farebox: Echo = async (text) => {
      calls++
      return (await client.call(node.service.id, 'echo', { text })).result
    }
    const x402: Echo = async (text) => {
      const init = {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ text }),
      }
      return (await paidFetch(`${peer.url}/echo`, init)).json()
    }

    const small = await timeEchoes({ farebox: [farebox, 1000], x402: [x402, 150] })
    const large = await timeEchoes({ farebox: [farebox, 5] }, 'x'.repeat(1_000_000))
    await client.close()
    const spent = (await client.sessions()).reduce((total, session) => total + (session.spent ?? 0n), 0n)
    if (spent !== calls * node.service.pricePerCall)
      throw new Error(`${calls} calls were settled for ${spent}.`)
    return [
      { name: "Farebox's client, with its journal on disk", value: small.farebox.perSecond, unit: 'calls/s' },
      { name: "x402's client, with its storage in memory", value: small.x402.perSecond, unit: 'calls/s' },
      {
        name: "Farebox's client against x402's",
        value: small.farebox.perSecond / small.x402.perSecond,
        unit: '×',
        target: { atLeast: 4 },
      },
      { name: 'A call with 1 MB each way, p50', value: median(large.farebox.latenciesMs), unit: 'ms' },
    ]
  } finally {
    await Promise.all([node.stop(), peer.stop(), rm(home, { recursive: true })])
    await chain.stop()
  }
}
