import * as Wire from '../../sdk/protocol/Wire.ts'
import { person, startChain } from '../../test/chain.ts'
import { startRpcProxy } from '../../test/rpc-proxy.ts'
import { runRound } from '../contest.ts'
import { assertSettles, paidLoad, startFareboxNode } from '../farebox.ts'
import { flood, post, type Shot } from '../load.ts'
import type { Figure, Suite } from '../report.ts'
import { bulkBuyer } from '../sessions.ts'

const buyers = 64
const junkConnections = 10 * buyers
const rounds = 2

/** Paid `echo` alone, and beside ten times as many connections that send junk as fast as it is answered. The worse round counts. */
export const run: Suite = async () => {
  const chain = await startChain()
  const rpc = await startRpcProxy(chain.deployment.rpc)
  const node = await startFareboxNode({ ...chain, deployment: { ...chain.deployment, rpc: rpc.url } })
  try {
    const { service } = node
    const buyer = await bulkBuyer(chain, service)
    const payers = await buyer.open(buyers)
    const paid = await paidLoad(chain, node, {
      buyer,
      payers: payers.map((payer) => [payer]),
      callsEach: 70,
    })

    const call = (payment: Wire.Payment | undefined, expected: string): Shot => {
      const params = { name: 'echo', arguments: { text: 'junk' }, payment }
      return post(service.endpoint, { jsonrpc: '2.0', id: 1, method: 'tools/call', params }, expected)
    }
    const forged = await Promise.all(
      payers.map(async ({ session }) => Wire.toPayment(await chain.voucher(person(), session.id, 10n ** 7n))),
    )
    const notJson = post(service.endpoint, 'junk', '"code":-32700')
    const kinds: Record<string, Shot[]> = {
      'bad signatures on real sessions': forged.map((payment) =>
        // A 402 while the node still asks the payer's account, and then a 429.
        call(payment, '"error":{"code":4'),
      ),
      'made-up session ids': Array.from({ length: 5000 }, (_, n) =>
        call({ ...(forged[0] as Wire.Payment), sessionId: `${1_000_000 + n}` }, 'no such session'),
      ),
      'not JSON': [
        { ...notJson, request: Buffer.from(`${notJson.request}`.replace(/"$/, '!')), status: 400 },
      ],
      'no payment': [call(undefined, 'no payment')],
    }

    for (let warmUp = 0; warmUp < 2; warmUp++) await runRound(paid)
    const results: { kind: string; kept: number; junk: number; reads: number }[] = []
    for (let round = 0; round < rounds; round++) {
      const alone = await runRound(paid)
      for (const [kind, shots] of Object.entries(kinds)) {
        const lanes = await paid.lanes()
        const stop = await flood(node.url, shots, junkConnections)
        const [reads, started] = [rpc.methods.length, performance.now()]
        const beside = await runRound({ server: node, lanes: () => lanes })
        const seconds = (performance.now() - started) / 1000
        results.push({
          kind,
          kept: (100 * beside.perSecond) / alone.perSecond,
          reads: (rpc.methods.length - reads) / seconds,
          junk: (await stop()) / seconds,
        })
      }
    }
    const figures: Figure[] = []
    for (const kind of Object.keys(kinds)) {
      const of = (key: 'kept' | 'junk' | 'reads'): number[] =>
        results.filter((result) => result.kind === kind).map((result) => result[key])
      figures.push(
        {
          name: `Paid rate kept beside ${kind}`,
          value: Math.min(...of('kept')),
          unit: '%',
          target: { atLeast: 50 },
        },
        { name: '  junk answered', value: Math.min(...of('junk')), unit: '/s' },
        {
          name: "  RPC calls, the node's own polling included",
          value: Math.max(...of('reads')),
          unit: '/s',
          target: { atMost: 25 },
        },
      )
    }
    await assertSettles(node, payers)
    return figures
  } finally {
    await node.stop()
    await Promise.all([rpc.stop(), chain.stop()])
  }
}
