import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { walletFunder } from '../../sdk/index.ts'
import { createNodeClient } from '../../sdk/node.ts'
import { person, startChain } from '../../test/chain.ts'
import { contest } from '../contest.ts'
import { assertSettles, paidLoad, startFareboxNode } from '../farebox.ts'
import { median, type Suite } from '../report.ts'
import { type Echo, timeEchoes } from '../round-trips.ts'

const server = {
  command: process.execPath,
  args: [resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js')],
}

function echoing(call: (message: string) => Promise<{ content: readonly object[] }>): Echo {
  return async (text) => {
    const [first] = (await call(text)).content as { text?: string }[]
    return { content: [{ text: first?.text?.replace('Echo: ', '') }] }
  }
}

/** server-everything's `echo`, called directly over stdio, and bought through a node: signed ahead, and by our client. */
export const run: Suite = async () => {
  const chain = await startChain()
  const direct = new Client({ name: 'bench', version: '1' })
  const [node, home] = await Promise.all([
    startFareboxNode(chain, { upstream: server }),
    mkdtemp(join(tmpdir(), 'farebox-bench-')),
    direct.connect(new StdioClientTransport({ ...server, stderr: 'ignore' })),
  ])
  try {
    const { deployment } = chain
    const funder = walletFunder({ deployment, wallet: await chain.buyer(), signerKey: person().key })
    const client = await createNodeClient({ deployment, funder, home })
    let calls = 0n
    const plain = echoing((message) => direct.callTool({ name: 'echo', arguments: { message } }))
    const sold = echoing(async (message) => {
      calls++
      return (await client.call(node.service.id, 'echo', { message })).result
    })
    const small = await timeEchoes({ plain: [plain, 1000], sold: [sold, 1000] })
    const buyer = await chain.buyer()
    const payer = {
      session: await chain.session({ buyer, service: node.service, deposit: 10n ** 8n }),
      total: 0n,
    }
    const { signedAhead } = await contest({
      signedAhead: await paidLoad(chain, node, {
        buyer,
        payers: [[payer]],
        callsEach: 1000,
        argument: 'message',
      }),
    })
    await assertSettles(node, [payer])
    const large = await timeEchoes({ plain: [plain, 5], sold: [sold, 5] }, 'x'.repeat(1_000_000))
    await client.close()
    const spent = (await client.sessions()).reduce((total, session) => total + (session.spent ?? 0n), 0n)
    if (spent !== calls * node.service.pricePerCall)
      throw new Error(`${calls} calls were settled for ${spent}.`)

    const added = (times: typeof small): number =>
      median(times.sold.latenciesMs) - median(times.plain.latenciesMs)
    return [
      { name: 'A direct call of a stdio server, p50', value: median(small.plain.latenciesMs), unit: 'ms' },
      {
        name: 'Added by the node, with its voucher check and sync, p50',
        value: signedAhead.p50Ms - median(small.plain.latenciesMs),
        unit: 'ms',
        target: { atMost: 1 },
      },
      { name: "Added by the node and the buyer's client together, p50", value: added(small), unit: 'ms' },
      { name: 'A direct call with 1 MB each way, p50', value: median(large.plain.latenciesMs), unit: 'ms' },
      { name: 'Added by selling that, p50', value: added(large), unit: 'ms' },
    ]
  } finally {
    await Promise.all([direct.close(), node.stop(), rm(home, { recursive: true })])
    await chain.stop()
  }
}
