import fc from 'fast-check'
import { parseGwei } from 'viem'
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest'
import * as Accounts from '../../sdk/chain/Accounts.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { type Person, person, startChain, type TestChain } from '../../test/chain.ts'
import { startTestNode, type TestNode, type TestNodeOptions } from '../../test/node.ts'
import { startRpcProxy } from '../../test/rpc-proxy.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'

let chain: TestChain
let node: TestNode
let buyer: Person

beforeAll(async () => {
  chain = await startChain()
  buyer = await chain.buyer()
})
afterEach(async () => {
  await chain.test.setAutomine(true)
  await node.stop()
})
afterAll(() => chain.stop())

async function start(settings: TestNodeOptions['settings'] = {}, options: TestNodeOptions = {}) {
  node = await startTestNode(chain, { ...options, settings: { pollSeconds: 0.05, ...settings } })
}
const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 })
const pay = async (id: bigint, amount: bigint, payer: Chain.Signer = buyer) =>
  node.call('echo', { text: 'a' }, await chain.voucher(payer, id, amount))
const ask = (id: bigint, signature?: string) => node.post('/settle', { sessionId: `${id}`, signature })
const settledFor = async (id: bigint) => {
  const session = await Sessions.get(chain, id)
  return session?.status === 'settled' ? session.spent : session?.status
}
const sent = (blockTag: 'latest' | 'pending' = 'latest') =>
  chain.client.getTransactionCount({ address: node.hotKey.address, blockTag })

async function served(amount = 1000n, payer = buyer) {
  const { id } = await chain.session({ buyer: payer, service: node.service })
  if (amount > 0n) expect((await pay(id, amount, payer)).result).toBeDefined()
  return id
}

describe('POST /settle', () => {
  test('for the token, pays everyone, cuts off calls, and answers the same again', async () => {
    await start()
    const balances = () =>
      Promise.all(
        [chain.deployment.treasury, node.owner.address, buyer.address].map((who) =>
          Token.balance(chain, who),
        ),
      )
    const before = await balances()
    const id = await served(3000n)
    const answer = await node.settle(id)
    expect(answer).toEqual({
      status: 200,
      body: { txHash: expect.stringMatching(/^0x[0-9a-f]{64}$/), cumulativeAmount: '3000' },
    })
    expect((await chain.client.getTransactionReceipt({ hash: answer.body.txHash })).status).toBe('success')
    expect((await balances()).map((balance, index) => balance - before[index])).toEqual([150n, 2850n, -3000n])
    expect((await pay(id, 4000n)).error.data.reason).toBe('session is not open')
    expect(await ask(id)).toEqual(answer)
  })

  test('with no voucher and no proof, or a bad body, is a 400', async () => {
    await start()
    const unused = await served(0n)
    const foreign = (await chain.session({ buyer, service: await chain.service() })).id
    const answers = [
      await ask(unused),
      await ask(unused, (await chain.voucher(person(), unused, 0n)).signature),
      await ask(999_999n),
      await node.settle(999_999n),
      await node.settle(foreign),
      await node.post('/settle', { sessionId: 1 }),
      await node.post('/settle', '{'),
    ]
    expect(answers.map(({ status }) => status)).toEqual(Array(7).fill(400))
    expect(await settledFor(unused)).toBe('open')
  })

  test("for the payer's voucher of the served total, closes at once, with a full refund for 0", async () => {
    await start()
    for (const amount of [2000n, 0n]) {
      const id = await served(amount)
      expect((await ask(id, (await chain.voucher(buyer, id, amount)).signature)).status).toBe(200)
      expect(await settledFor(id)).toBe(amount)
    }
  })

  test("for a request signed by the client or its account's owner, closes at once", async () => {
    await start()
    const wallet = await chain.smartWallet()
    const { owner, key, account } = await chain.budget()
    const order = await Sessions.order(chain, {
      serviceId: node.service.id,
      deposit: 5000n,
      maxPrice: 1000n,
      signer: key.address,
    })
    await chain.test.setBalance({ address: key.address, value: 10n ** 18n })
    await Chain.send(chain, key, await Accounts.openCall(chain, account, order))
    const sessions = [
      [buyer, await served()],
      [wallet, (await chain.session({ buyer: wallet, service: node.service })).id],
      [owner, (await Sessions.find(chain, account, order)).id],
    ] as const
    for (const [signer, id] of sessions) {
      expect(
        (await ask(id, await person().signTypedData(Voucher.closeRequest(chain.domain, id)))).status,
      ).not.toBe(200)
      expect((await ask(id, await signer.signTypedData(Voucher.closeRequest(chain.domain, id)))).status).toBe(
        200,
      )
    }
  })

  test('from a stranger, or with an old voucher, cuts off nobody and settles once idle', async () => {
    await start({ requestedSettleSeconds: 600 })
    const id = await served(2000n)
    expect(await ask(id)).toEqual({ status: 202, body: { queued: true } })
    expect((await ask(id, (await chain.voucher(buyer, id, 1000n)).signature)).status).toBe(202)
    const unasked = await served()
    expect((await pay(id, 3000n)).result).toBeDefined()
    await node.restart({ settings: { requestedSettleSeconds: 0.1 } })
    await eventually(() => settledFor(id)).toBe(3000n)
    expect(await settledFor(unasked)).toBe('open')
  })

  test('no tool starts after closing, and exactly what ran is settled', async () => {
    const script = scriptedTools()
    await start({}, { tools: script.tools })
    const property = fc.asyncProperty(
      fc.scheduler(),
      fc.integer({ min: 1, max: 6 }),
      async (scheduler, calls) => {
        const id = await served(0n)
        const name = `session ${id}`
        const vouchers = await Promise.all(
          Array.from({ length: calls }, (_, n) => chain.voucher(buyer, id, BigInt(n + 1) * 1000n)),
        )
        const later = <T>(work: () => Promise<T>) => scheduler.schedule(Promise.resolve()).then(work)
        const racing = vouchers.map((voucher) =>
          later(() => node.call('act', { name }, voucher, { 'farebox/idempotency-key': 'k' })),
        )
        const settling = later(() => node.settle(id))
        await scheduler.waitIdle()
        const [answers, { body }] = await Promise.all([Promise.all(racing), settling])
        const paid = vouchers.filter((_, index) => answers[index].result)
        expect(script.count(name)).toBe(paid.length)
        expect(BigInt(body.cumulativeAmount)).toBe(paid.at(-1)?.cumulativeAmount ?? 0n)
        expect(await settledFor(id)).toBe(BigInt(body.cumulativeAmount))
      },
    )
    await fc.assert(property, { seed: 13, numRuns: 25 })
  })
})

describe('by itself', () => {
  test('settles idle sessions, many to a transaction', async () => {
    await start()
    const ids: bigint[] = []
    for (let count = 0; count < 8; count++) ids.push(await served())
    await node.restart({ settings: { idleSettleSeconds: 0.001 } })
    await eventually(() => Promise.all(ids.map(settledFor))).toEqual(Array(8).fill(1000n))
    expect(await sent()).toBeLessThan(3)
  })

  test('settles a margin before expiry, and starts no call inside it', async () => {
    await start()
    const [used, unused] = [await served(), await served(0n)]
    await chain.travel(6 * 3600 - 1700)
    await eventually(() => settledFor(used)).toBe(1000n)
    expect((await pay(unused, 1000n)).error.data.reason).toBe('session is not open')
  })

  test('notices a session that was closed behind its back, and one that was reclaimed while it was down', async () => {
    await start()
    const [closed, reclaimed] = [await served(), await served()]
    await Chain.send(chain, node.owner, Sessions.settleCall(chain, await chain.voucher(buyer, closed, 1000n)))
    await eventually(async () => (await ask(closed)).status).toBe(200)
    expect((await pay(closed, 2000n)).error.data.reason).toBe('session is not open')
    await node.pause()
    await chain.travel(6 * 3600)
    await Chain.send(chain, buyer, Sessions.reclaimCall(chain, reclaimed))
    await node.restart()
    await eventually(async () => (await ask(reclaimed)).body.error).toMatch(/already reclaimed/)
    expect(node.logs.join('')).toContain('"lost":"$0.001"')
  })

  test('follows a new price, and keeps an open session at its own', async () => {
    await start()
    const id = await served()
    await Chain.send(
      chain,
      node.owner,
      Services.updateCall(chain, node.service.id, { ...node.service, pricePerCall: 7000n }),
    )
    await eventually(async () => (await node.call('echo', {})).error.data.required).toBe('7000')
    expect((await pay(id, 2000n)).result).toBeDefined()
  })

  test('forgets a session only when its settlement is final', async () => {
    await start({ keepClosedSeconds: 0.05, finalityBlocks: 5 })
    const id = await served()
    await node.settle(id)
    await new Promise((resolve) => setTimeout(resolve, 400))
    expect((await ask(id)).status).toBe(200)
    await chain.test.mine({ blocks: 6 })
    await eventually(async () => (await ask(id)).status).toBe(400)
  })

  test("limits a payer's settlements that earn less than their gas, but never one's that pay", async () => {
    await start({ etherPrice: '10', smallSettlementsPerPayerHour: 2, settleWaitSeconds: 2 })
    const close = async (amount: bigint, payer = buyer) => {
      const id = await served(amount, payer)
      await ask(id, (await chain.voucher(payer, id, amount)).signature)
      return id
    }
    const allowed = [
      await close(0n),
      await close(0n),
      await close(90_000n),
      await close(0n, await chain.buyer()),
    ]
    const limited = await close(0n)
    await eventually(() => Promise.all(allowed.map(settledFor))).toEqual([0n, 0n, 90_000n, 0n])
    expect(await settledFor(limited)).toBe('open')
    await node.settle(limited)
    await eventually(() => settledFor(limited)).toBe(0n)
  })
})

describe('on a bad day', () => {
  test('answers 202, raises its fee past a spike, and finishes after a restart with one transaction', async () => {
    await start({ settleWaitSeconds: 0.2, feeBumpSeconds: 0.2 })
    const id = await served()
    await chain.test.setAutomine(false)
    expect(await node.settle(id)).toEqual({ status: 202, body: { queued: true } })
    await eventually(() => sent('pending')).toBe(1)
    await node.pause()
    async function expensiveBlock() {
      await chain.test.setNextBlockBaseFeePerGas({ baseFeePerGas: parseGwei('900') })
      await chain.test.mine({ blocks: 1 })
      return settledFor(id)
    }
    expect(await expensiveBlock()).toBe('open')
    await node.restart()
    await eventually(expensiveBlock).toBe(1000n)
    await eventually(async () => (await ask(id)).status).toBe(200)
    expect(await sent('pending')).toBe(1)
    await chain.test.setNextBlockBaseFeePerGas({ baseFeePerGas: parseGwei('1') })
    await chain.test.mine({ blocks: 1 })
  })

  test('keeps the voucher while it has no gas or no RPC, and reads logs within a limit on their range', async () => {
    const proxy = await startRpcProxy(chain.deployment.rpc)
    const deployment = { ...chain.deployment, rpc: proxy.url }
    node = await startTestNode({ ...chain, deployment }, { settings: { settleWaitSeconds: 0.2 } })
    const id = await served()
    await chain.test.setBalance({ address: node.hotKey.address, value: 0n })
    expect((await node.settle(id)).status).toBe(202)
    await eventually(() => node.logs.join('')).toContain('Send it some')
    proxy.refuses = () => true
    await chain.test.setBalance({ address: node.hotKey.address, value: 10n ** 18n })
    await chain.test.mine({ blocks: 40 })
    proxy.refuses = (method, params) =>
      method === 'eth_getLogs' && params[0].toBlock - params[0].fromBlock >= 10
    await eventually(async () => (await ask(id)).body.cumulativeAmount).toBe('1000')
    await node.pause()
    await proxy.stop()
  })

  test('settles again what a reorg undid, and serves no more calls on it', async () => {
    await start({ feeBumpSeconds: 1 })
    const id = await served(2000n)
    const snapshot = await chain.test.snapshot()
    expect((await node.settle(id)).status).toBe(200)
    await node.pause()
    await chain.test.revert({ id: snapshot })
    await chain.test.mine({ blocks: 3 })
    expect(await settledFor(id)).toBe('open')
    await node.restart()
    expect((await pay(id, 3000n)).error.data.reason).toBe('session is not open')
    await eventually(() => settledFor(id)).toBe(2000n)
    await eventually(async () => (await ask(id)).status).toBe(200)
  })

  test("stops serving a session that a reorg removed, and serves the stranger's that takes its id", async () => {
    await start()
    const stranger = await chain.buyer()
    const snapshot = await chain.test.snapshot()
    const id = await served(5000n)
    await chain.test.revert({ id: snapshot })
    await eventually(async () => (await pay(id, 1000n)).error.data.reason).toBe('no such session')
    expect((await chain.session({ buyer: stranger, service: node.service })).id).toBe(id)
    expect((await pay(id, 1000n, stranger)).result).toBeDefined()
    expect((await pay(id, 6000n)).error.data.reason).toBe('voucher not signed by session client')
    expect((await node.settle(id)).body.cumulativeAmount).toBe('1000')
  })
})
