import { afterAll, expect, onTestFinished, test } from 'vitest'
import * as z from 'zod'
import { defineTool } from '../../node-runtime/index.ts'
import { observedTools, quick, temporaryHome } from '../../test/buyer.ts'
import { startChain } from '../../test/chain.ts'
import { startTestNode } from '../../test/node.ts'
import * as Token from '../chain/Token.ts'
import { createNodeClient } from '../node-client.ts'
import type { Fetch } from './exchange.ts'
import { walletFunder } from './wallet-funder.ts'

// Requests that arrive out of order, and blocks that are mined twice.
const chain = await startChain()
afterAll(chain.stop)
const [price, usdc] = [1000n, 5_000_000n]
const { tools: observed, held } = observedTools()

async function setUp(fetch: Fetch, tools = observed) {
  const [own, wallet] = [await startTestNode(chain, { tools }), await chain.buyer({ usdc })]
  onTestFinished(own.stop)
  const { deployment } = chain
  const funder = walletFunder({ deployment, wallet, signerKey: wallet.key })
  const options = { deployment, funder, fetch, home: temporaryHome(), timing: quick, rate: false }
  const paid = async () => usdc - (await Token.balance(chain, wallet.address))
  return { own, paid, client: await createNodeClient(options) }
}

test('a copy that arrives after its resend has failed, free, is not charged', async () => {
  let runs = 0
  const flaky = defineTool({
    name: 'flaky',
    description: 'Fails twice.',
    input: z.object({}),
    readOnly: true,
    run: () => ({ content: [], isError: ++runs <= 2 }),
  })
  let late: (() => Promise<Response>) | undefined
  const slow: Fetch = (url, init) => {
    if (late || !init.body.includes('"payment"')) return fetch(url, init)
    late = () => fetch(url, { ...init, signal: null })
    throw new Error('socket hang up')
  }
  const { own, client, paid } = await setUp(slow, [flaky])
  for (const _ of [1, 2]) expect((await client.call(own.service.id, 'flaky')).cost).toBe(0n)
  await (await late?.())?.text()
  await client.close()
  expect([runs, await paid(), await client.avoided()]).toEqual([2, 0n, []])
})

test('a resend that is refused while the first copy is still running gets the result once that is paid', async () => {
  let first: Promise<Response> | undefined
  const overtaking: Fetch = async (url, init) => {
    if (!init.body.includes('"payment"')) return fetch(url, init)
    if (first) return fetch(url, init)
    first = fetch(url, { ...init, signal: null })
    await expect.poll(() => held.has('overtaken'), { timeout: 30_000 }).toBe(true)
    throw new Error('socket hang up')
  }
  // As a node answers when the session's margin has begun and the first copy has left no mark.
  let refusals = 1
  const error = { code: 402, message: 'payment required', data: { reason: 'session is not open' } }
  const refusing: Fetch = async (url, init) => {
    if (!init.body.includes('farebox/resent') || refusals-- <= 0) return overtaking(url, init)
    held.get('overtaken')?.()
    return Response.json({ error })
  }
  const { own, client, paid } = await setUp(refusing)
  const { result, cost } = await client.call(own.service.id, 'hold', { label: 'overtaken' })
  expect([result.content[0].text, cost, await paid(), await client.avoided()]).toEqual([
    'released',
    price,
    price,
    [],
  ])
})

test('a session whose opening a reorg has mined again is still its own, and is settled', async () => {
  const { own, client, paid } = await setUp(fetch)
  const [snapshot, fork] = [await chain.test.snapshot(), await chain.client.getBlockNumber()]
  await client.call(own.service.id, 'echo', { text: 'a' })
  const sent = []
  for (let blockNumber = fork + 1n; blockNumber <= (await chain.client.getBlockNumber()); blockNumber++) {
    const { transactions: params } = await chain.client.getBlock({ blockNumber })
    sent.push(await chain.client.request({ method: 'eth_getRawTransactionByHash', params }))
  }
  await own.pause()
  await chain.test.revert({ id: snapshot })
  await chain.travel(30)
  for (const raw of sent) await chain.client.sendRawTransactionSync({ serializedTransaction: raw })
  await own.restart()
  expect(await client.close()).toMatchObject([{ state: 'settled', spent: price }])
  expect(await paid()).toBe(price)
})
