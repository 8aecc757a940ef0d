import { createWalletClient, custom, UserRejectedRequestError } from 'viem'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { failure, observedTools, quick } from '../../test/buyer.ts'
import { person, startChain, type TestChain } from '../../test/chain.ts'
import { startTestNode, type TestNode } from '../../test/node.ts'
import * as Chain from '../chain/Chain.ts'
import * as Ratings from '../chain/Ratings.ts'
import * as Services from '../chain/Services.ts'
import * as Sessions from '../chain/Sessions.ts'
import * as Token from '../chain/Token.ts'
import { portable } from '../protocol/Crypto.ts'
import type { Step } from './call.ts'
import { type ClientOptions, createClient } from './client.ts'
import type { Fetch } from './exchange.ts'
import { memoryJournal } from './journal.ts'
import { score } from './score.ts'
import { day } from './timing.ts'
import { walletFunder } from './wallet-funder.ts'

const price = 1000n
const { tools, runs, held, aborted } = observedTools()
let chain: TestChain
let node: TestNode
let id: bigint

beforeAll(async () => {
  chain = await startChain()
  node = await startTestNode(chain, { tools })
  id = node.service.id
})
afterAll(async () => {
  await node.stop()
  await chain.stop()
})

async function setUp({ usdc = 100_000_000n, ...changes }: Partial<ClientOptions> & { usdc?: bigint } = {}) {
  const { deployment } = chain
  const wallet = await chain.buyer({ usdc })
  const funder = walletFunder({ deployment, wallet, signerKey: person().key })
  const options = {
    deployment,
    funder,
    journal: memoryJournal(),
    fetch,
    crypto: portable,
    timing: quick,
    ...changes,
  }
  const paid = async () => usdc - (await Token.balance(chain, wallet.address))
  return { client: createClient(options), options, wallet, paid }
}

async function ownNode(options: Parameters<typeof startTestNode>[1] = {}) {
  const own = await startTestNode(chain, { tools, ...options })
  onTestFinished(own.stop)
  return own
}

/** A network that loses the answers to paid calls for as long as `loses` says so. */
function lossy(loses: () => boolean): Fetch {
  return async (url, init) => {
    const response = await fetch(url, init)
    if (!init.body.includes('"payment"') || !loses()) return response
    await response.text()
    throw new Error('socket hang up')
  }
}

describe('paying', () => {
  test('opens a session on the first call, raises the total on each, then settles and rates', async () => {
    const own = await ownNode()
    const { client, paid } = await setUp()
    const steps: Step['type'][] = []
    const onStep = ({ type }: Step) => steps.push(type)
    const first = await client.call(own.service.id, 'wordcount', { text: 'a b c d' }, { onStep })
    const second = await client.call(own.service.id, 'echo', { text: 'an error' }, { onStep })
    expect(first).toMatchObject({
      result: { content: [{ text: '4' }] },
      cost: price,
      voucher: { cumulativeAmount: price },
    })
    expect(second).toMatchObject({ cost: price, voucher: { cumulativeAmount: 2n * price } })
    expect(steps).toEqual(['opening', 'opened', 'request', 'response', 'request', 'response'])
    expect(await client.budget()).toMatchObject({ spent: 2000n, locked: 998_000n, free: 99_000_000n })

    const [closed] = await client.close()
    expect(closed).toMatchObject({ state: 'settled', spent: 2000n, txHash: expect.stringMatching(/^0x/) })
    expect(await paid()).toBe(2000n)
    expect(await Ratings.ofService(chain, own.service.id)).toMatchObject({ score: closed?.score, count: 1 })
  })

  test('a failure costs nothing, now or at settlement, and lowers the rating unless the buyer caused it', async () => {
    const { client, paid } = await setUp()
    expect(await client.call(id, 'tally', { label: 'fail' })).toMatchObject({
      result: { isError: true },
      cost: 0n,
    })
    expect(await failure(client.call(id, 'tally', { label: 'throw' }))).toMatchObject({
      code: 'tool-failed',
      atRisk: 0n,
    })
    expect((await failure(client.call(id, 'tally', { label: 'refuse' }))).message).toMatch(
      /nothing was charged.*no such record/,
    )
    await client.call(id, 'echo', { text: '' })
    expect(await client.close()).toMatchObject([
      { failures: 2, score: expect.toSatisfy((given) => given <= 33) },
    ])
    expect(await paid()).toBe(price)
  })

  test('a call that cannot work locks no money', async () => {
    const { client, paid } = await setUp()
    const down = await ownNode()
    await down.pause()
    const codes = await Promise.all(
      [
        client.call(999n, 'echo'),
        client.call(id, 'missing'),
        client.call(down.service.id, 'echo'),
        client.call(id, 'echo', { text: 1n }),
        client.call(id, 'echo', {}, { maxPrice: price - 1n }),
        client.call(id, 'echo', {}, { signal: AbortSignal.abort() }),
      ].map(async (call) => (await failure(call)).code),
    )
    expect(codes).toEqual([
      'unknown-service',
      'unknown-tool',
      'unreachable',
      'invalid-call',
      'price-changed',
      'cancelled',
    ])
    expect(await paid()).toBe(0n)
  })

  test('a free service needs no session', async () => {
    const free = await ownNode({ price: 0n })
    const { client } = await setUp({ usdc: 0n })
    expect(await client.call(free.service.id, 'echo', { text: 'hi' })).toEqual({
      result: { content: [{ type: 'text', text: 'hi' }] },
      cost: 0n,
    })
    expect(await client.sessions()).toEqual([])
  })

  test('shows the 402 that an unpaid call gets, and leaves rating to the caller when asked', async () => {
    const { client } = await setUp({ rate: false })
    const { response } = await client.challenge(id, 'echo', { text: '' })
    expect(response).toMatchObject({ error: { code: 402, data: { required: '1000' } } })
    const sessionId = (await client.call(id, 'echo', { text: '' })).voucher?.sessionId ?? 0n
    await client.settle(sessionId)
    expect(await Ratings.isRated(chain, sessionId)).toBe(false)
    await client.rate(sessionId, 80)
    expect(await Ratings.isRated(chain, sessionId)).toBe(true)
  })

  test('never pays a raised price until the caller accepts it', async () => {
    const own = await ownNode()
    const { client } = await setUp({ deposit: 2n * price })
    const call = (options = {}) => client.call(own.service.id, 'echo', { text: '' }, options)
    await call()
    await Chain.send(
      chain,
      own.owner,
      Services.updateCall(chain, own.service.id, { ...own.service, pricePerCall: 5000n }),
    )
    expect((await call()).cost).toBe(price)
    expect((await failure(call({ quotedPrice: 5000n }))).message).toMatch(
      /now costs \$0.005 a call, above the \$0.001 agreed/,
    )
    expect([(await call({ maxPrice: 5000n })).cost, (await call()).cost]).toEqual([5000n, 5000n])
  })

  test.each([
    [{ results: 10, failures: 0, latency: 9000 }, 100],
    [{ results: 3, failures: 1, latency: 30 }, 75],
    [{ results: 1, failures: 0, latency: 4000 }, 90],
    [{ results: 1, failures: 0, latency: 1e9 }, 70],
    [{ results: 0, failures: 0, latency: 0 }, 0],
  ])('%j scores %i', (calls, expected) => expect(score(calls)).toBe(expected))
})

describe('sessions', () => {
  test('one that was spent, or closed behind its back, is replaced', async () => {
    const { client, paid } = await setUp({ deposit: 2n * price })
    const sessionOfCall = async () => (await client.call(id, 'echo', { text: '' })).voucher?.sessionId ?? 0n
    const ids = [await sessionOfCall(), await sessionOfCall(), await sessionOfCall()]
    await node.settle(ids[2] ?? 0n)
    ids.push(await sessionOfCall())
    expect(new Set(ids).size).toBe(3)
    await client.close()
    expect([await paid(), await client.avoided()]).toEqual([4n * price, []])
  })

  test('slow calls run side by side, each on its own, and lock under half of the money', async () => {
    const { client } = await setUp({ usdc: 1_000_000n })
    const labels = ['p1', 'p2', 'p3']
    const calls = labels.map((label) => client.call(id, 'hold', { label }))
    await expect.poll(() => labels.every((label) => held.has(label)), { timeout: 30_000 }).toBe(true)
    expect((await client.sessions()).map(({ deposit }) => deposit)).toEqual([62_000n, 125_000n, 250_000n])
    for (const label of labels) held.get(label)?.()
    expect(new Set((await Promise.all(calls)).map(({ voucher }) => voucher?.sessionId)).size).toBe(3)
  })

  test('an idle one is settled and rated unasked', async () => {
    const { client, paid } = await setUp({ timing: { ...quick, idle: 300 } })
    await client.call(id, 'echo', { text: '' })
    await expect
      .poll(() => client.sessions(), { timeout: 30_000 })
      .toMatchObject([{ state: 'settled', finished: true }])
    expect(await paid()).toBe(price)
    await client.close()
  })

  test('a deposit that is slow to confirm is shown as pending, and is not made twice', async () => {
    const { client, options, wallet } = await setUp()
    await Token.allow(chain, wallet, chain.deployment.contracts.paymentManager, 50_000_000n)
    const before = await Sessions.count(chain)
    await chain.test.setAutomine(false)
    onTestFinished(() => chain.test.setAutomine(true))
    const open = async (order: Sessions.Order) => void options.funder.open(order).catch(() => {})
    const impatient = createClient({
      ...options,
      funder: { ...options.funder, open },
      timing: { deposit: 200 },
    })
    for (const _attempt of [1, 2]) {
      expect(await failure(impatient.call(id, 'echo', { text: '' }))).toMatchObject({
        code: 'deposit-pending',
        atRisk: 0n,
      })
    }
    await expect
      .poll(async () => (await chain.test.getTxpoolStatus()).pending, { timeout: 30_000 })
      .toBeGreaterThan(0)
    await chain.test.mine({ blocks: 1 })
    await chain.test.setAutomine(true)
    await client.call(id, 'echo', { text: '' })
    expect(await Sessions.count(chain)).toBe(before + 1n)
  })

  test('a declined signature says that no money moved, and is asked for afresh next time', async () => {
    const { options, wallet } = await setUp()
    let prompts = 0
    const request = async () => Promise.reject(new UserRejectedRequestError(new Error(`prompt ${++prompts}`)))
    const declining = createWalletClient({ account: wallet.address, transport: custom({ request }) })
    const funder = walletFunder({
      deployment: chain.deployment,
      wallet: declining,
      signerKey: wallet.key,
      facilitator: node.url,
    })
    const client = createClient({ ...options, funder })
    for (const expected of [1, 2]) {
      expect((await failure(client.call(id, 'echo'))).message).toMatch(
        /User rejected the request. No money moved/,
      )
      expect(prompts).toBe(expected)
    }
  })
})

describe('retries', () => {
  test('a lost response is fetched again: one run, one charge', async () => {
    let losses = 2
    const { client, paid } = await setUp({ fetch: lossy(() => losses-- > 0) })
    expect((await client.call(id, 'tally', { label: 'lost' })).result.content).toMatchObject([
      { text: 'lost run 1' },
    ])
    await client.close()
    expect([losses, await paid()]).toEqual([-1, price])
  })

  test('after it gives up, only the same call may use the session, and that fetches the result', async () => {
    let isDown = true
    const { client, paid } = await setUp({ fetch: lossy(() => isDown) })
    expect(await failure(client.call(id, 'tally', { label: 'later' }))).toMatchObject({
      code: 'unanswered',
      atRisk: price,
    })
    isDown = false
    expect((await failure(client.call(id, 'tally', { label: 'other' }))).code).toBe('avoided')
    expect((await client.call(id, 'tally', { label: 'later' })).result.content).toMatchObject([
      { text: 'later run 1' },
    ])
    await client.call(id, 'tally', { label: 'other' })
    await client.close()
    expect(await paid()).toBe(2n * price)
  })

  test('calls with one idempotency key share a payment, at once or long after', async () => {
    const { client, options, paid } = await setUp()
    const call = (from = client, args: Record<string, unknown> = { label: 'keyed', n: 1 }) =>
      from.call(id, 'tally', args, { idempotencyKey: 'step 1' })
    const receipts = await Promise.all([call(), call(), call(createClient(options))])
    await client.settle()
    receipts.push(await call(client, { n: 1, label: 'keyed' }))
    for (const receipt of receipts) expect(receipt).toEqual(receipts[0])
    expect([runs.get('keyed'), await paid()]).toEqual([1, price])
    expect((await failure(call(client, { label: 'another' }))).code).toBe('invalid-call')
  })

  test('a keyed call that was served is not paid again after its session has closed', async () => {
    let isDown = true
    const { client, paid } = await setUp({ fetch: lossy(() => isDown) })
    const call = () => client.call(id, 'tally', { label: 'closed' }, { idempotencyKey: 'k' })
    await failure(call())
    await client.settle()
    isDown = false
    expect((await call()).result.content).toMatchObject([{ text: 'closed run 1' }])
    expect(await paid()).toBe(price)
  })

  test('a long result is given again from beside its record, and both are gone a day later', async () => {
    const { client, options, paid } = await setUp()
    const text = 'long '.repeat(2000)
    const call = () => client.call(id, 'echo', { text }, { idempotencyKey: 'long' })
    const receipts = [await call(), await call()]
    expect(receipts.map(({ result }) => result.content[0]?.text)).toEqual([text, text])
    expect(JSON.stringify(await options.journal.list('call/'))).not.toContain(text)
    await client.close()
    expect(await paid()).toBe(price)

    const [[key]] = await options.journal.list('call/')
    await options.journal.update(key, (record) => ({ ...Object(record), at: Date.now() - day - 1 }))
    await createClient(options).close()
    expect([await options.journal.list('call/'), await options.journal.list('result/')]).toEqual([[], []])
  })

  test('progress comes through, and cancelling stops the tool at no cost', async () => {
    const { client, paid } = await setUp()
    const controller = new AbortController()
    const call = client.call(
      id,
      'hold',
      { label: 'cancel' },
      { signal: controller.signal, onProgress: (progress) => controller.abort(progress) },
    )
    expect(await failure(call)).toMatchObject({ code: 'cancelled', atRisk: 0n })
    expect([controller.signal.reason, aborted.has('cancel')]).toEqual([
      { progress: 1, total: 2, message: 'halfway' },
      true,
    ])
    await client.close()
    expect([await paid(), await client.avoided()]).toEqual([0n, []])
  })
})

// Last, since it moves the chain's clock.
test('what a dead node holds is shown with its return, and reclaimed then', async () => {
  const own = await ownNode()
  const { client, paid } = await setUp({ usdc: 2n * price, deposit: 2n * price })
  await client.call(own.service.id, 'tally', { label: 'fail' })
  await own.pause()
  const { message } = await failure(client.call(id, 'echo', { text: '' }))
  const { held, left } = await client.budget()
  expect([held, left]).toMatchObject([[{ serviceId: own.service.id, amount: 2n * price }], 0n])
  expect(message).toContain(
    `has not settled $0.002, which comes back by ${new Date(held[0]?.returnsAt ?? 0).toISOString()}`,
  )
  await chain.travel(6 * 3600)
  await client.tidy()
  expect([await paid(), await client.sessions()]).toMatchObject([
    0n,
    [{ state: 'reclaimed', finished: true }],
  ])
})

test('a node is not blamed, or paid twice, for calls that a power cut took from the journal', async () => {
  const { client, options, paid } = await setUp()
  await client.call(id, 'echo', { text: 'synced' })
  const journal = memoryJournal()
  for (const [key, value] of await options.journal.list('')) await journal.update(key, () => value)
  await client.call(id, 'echo', { text: 'lost' })
  client.stop()

  const restarted = createClient({ ...options, journal })
  expect((await restarted.call(id, 'echo', { text: 'after' })).cost).toBe(price)
  await restarted.settle()
  restarted.stop()
  expect(await restarted.avoided()).toEqual([])
  expect(await paid()).toBe(3n * price)
})
