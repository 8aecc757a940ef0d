import { afterAll, expect, test } from 'vitest'
import * as Sessions from '../../../sdk/chain/Sessions.ts'
import * as Token from '../../../sdk/chain/Token.ts'
import * as X402 from '../../../sdk/protocol/X402.ts'
import { startTestNode } from '../../../test/node.ts'
import { startServer } from '../../../test/server.ts'
import { paymentFor, postPaid } from '../../../test/x402.ts'

const patiently = { timeout: 45_000 }
const server = await startServer()
const { chain } = server
const node = await startTestNode(chain, { price: 1_000_000n })
afterAll(() => node.stop().then(server.stop))

const buyer = await chain.buyer()
const { operate } = server.as(node.owner.address)
const { token } = node.options
const [usdc, ether] = [
  await Token.balance(chain, node.owner.address),
  await chain.client.getBalance(node.hotKey),
]

async function served(calls: number) {
  const { id } = await chain.session({ buyer, service: node.service })
  for (let call = 1n; call <= calls; call++) {
    await node.call('echo', { text: 'paid' }, await chain.voucher(buyer, id, call * 1_000_000n))
  }
  await server.index()
  return id
}

test('with no token, settle now only asks the node, and nothing is claimed to be known', async () => {
  const id = await served(1)
  expect(await operate.activity()).toMatchObject({ nodes: [], unsettled: null })
  expect(await operate.settle({ id })).toBe('requested')
  await node.settle(id)
})

test('a node is connected only with its own token, and by its own operator', async () => {
  const url = node.service.endpoint
  await expect(operate.connect({ url, token: 'not-the-token-of-this-node' })).rejects.toThrow(
    'it refused the token',
  )
  await expect(server.as(buyer.address).operate.connect({ url, token })).rejects.toThrow(
    'not settle for your wallet',
  )
  await operate.connect({ url: ` ${url}\n`, token: `${token}\r\n` })
  await operate.connect({ url: `${node.url}/`, token })
  const rows = await server.db.connectedNode.findMany()
  expect(rows).toMatchObject([{ url: node.url }])
  expect(rows[0].tokenSecret).not.toContain(token)
})

test('what is unsettled, and calls and errors by the hour, come from the node and outlast its restart', async () => {
  const id = await served(2)
  await node.call('echo', {}, await chain.voucher(buyer, id, 3_000_000n))
  await node.call('echo', { text: 'unpaid' })
  await node.pause()
  expect(await operate.activity()).toMatchObject({
    unsettled: null,
    nodes: [{ problem: expect.any(String) }],
  })
  await node.restart()

  const { unsettled, served: bySession, hours } = await operate.activity()
  expect([unsettled, bySession.get(id)]).toEqual([2_000_000n, 2_000_000n])
  const total = (name: 'served' | 'failed' | 'refused') => hours.reduce((sum, hour) => sum + hour[name], 0)
  expect([total('served'), total('failed'), total('refused')]).toEqual([3, 1, 1])
  expect(hours.findLast(({ latencyMs }) => latencyMs !== null)?.latencyMs).toBeGreaterThan(0)

  expect((await operate.sessions({})).sessions).toMatchObject([{ id, isExpired: false }])
  await operate.settle({ id })
  await expect
    .poll(() => Sessions.get(chain, id), patiently)
    .toMatchObject({ status: 'settled', spent: 2_000_000n })
  await expect.poll(() => operate.activity(), patiently).toMatchObject({ unsettled: 0n })
})

test('earnings and gas match the chain, over sessions and x402', async () => {
  const url = X402.url(node.service.endpoint, 'echo')
  expect((await postPaid(url, { text: 'paid' }, await paymentFor(url, buyer))).status).toBe(200)
  await server.index()
  const { earnings } = await operate.overview({ page: 1 })
  expect(earnings).toEqual({
    gross: 4_000_000n,
    protocolFees: 200_000n,
    delegatorFees: 0n,
    net: (await Token.balance(chain, node.owner.address)) - usdc,
    gas: ether - (await chain.client.getBalance(node.hotKey)),
    isGasComplete: true,
  })
  expect((await operate.overview({ page: 1 })).earnings).toEqual(earnings)
})

test('after a deep reorg, earnings and gas are those of the chain that remains', async () => {
  const [id, hotKey] = [await chain.test.snapshot(), chain.hotKey]
  const earnings = async () => {
    await server.index()
    return (await server.as(chain.operator.address).operate.overview({ page: 1 })).earnings
  }
  async function sell(calls: bigint, blocksBefore: number) {
    const service = await chain.service()
    const session = await chain.session({ buyer, service })
    await chain.test.mine({ blocks: blocksBefore })
    const before = await chain.client.getBalance(hotKey)
    await chain.settle(await chain.voucher(buyer, session.id, calls * 1000n))
    return before - (await chain.client.getBalance(hotKey))
  }
  const first = await sell(1n, 1)
  expect(await earnings()).toMatchObject({ gross: 1000n, gas: first })
  const second = await sell(2n, 100)
  expect(await earnings()).toMatchObject({ gross: 3000n, gas: first + second })

  await chain.test.revert({ id })
  const gas = await sell(5n, 2)
  expect(await earnings()).toMatchObject({ gross: 5000n, protocolFees: 250n, gas, isGasComplete: true })
})

test('a hot key is low on gas until it has had its top-up', async () => {
  const fuelWith = async (value: bigint) => {
    await chain.test.setBalance({ address: node.hotKey.address, value })
    return (await operate.overview({ page: 1 })).fuel
  }
  const empty = await fuelWith(1n)
  expect(empty).toMatchObject({ isLow: true, settlementsLeft: 0n })
  expect(await fuelWith(empty?.topUp ?? 0n)).toMatchObject({ isLow: false })
})
