import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseEther } from 'viem'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { loadNodeConfig } from '../../node-runtime/config.ts'
import { createLogger, startNode } from '../../node-runtime/index.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Operators from '../../sdk/chain/Operators.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { temporaryHome } from '../../test/buyer.ts'
import { person } from '../../test/chain.ts'
import { attachHost } from '../../test/host.ts'
import { startTestNode } from '../../test/node.ts'
import { startServer } from '../../test/server.ts'
import { startHost } from './host/host.ts'

const patiently = { timeout: 45_000 }
const server = await startServer()
const { chain } = server
const host = await attachHost(server)
const [buyer, upstream] = [await chain.buyer(), await startTestNode(chain, { price: 0n })]
afterAll(async () => {
  await Promise.all([host.stop(), upstream.stop()])
  await server.stop()
})

type Sale = Awaited<ReturnType<typeof host.sell>>

const source = { kind: 'mcp', url: upstream.service.endpoint, key: 'the-upstream-key' } as const
const sell = (owner?: Sale['owner']) => host.sell({ owner, source, tools: ['echo'] })
const onChain = (id: bigint) => Sessions.get(chain, id)

async function pay(sale: Sale, sessionId: bigint, total: bigint) {
  return sale.call('echo', { text: 'paid' }, await chain.voucher(buyer, sessionId, total))
}

/** A session on which one call has been served. */
async function used(sale: Sale) {
  const { id } = await chain.session({ buyer, service: sale.listing })
  expect((await pay(sale, id, 1000n)).result.content).toEqual([{ type: 'text', text: 'paid' }])
  await server.index()
  return id
}

async function pause({ owner, listing }: Pick<Sale, 'owner' | 'listing'>) {
  await Chain.send(chain, owner, Services.setActiveCall(chain, listing.id, false))
  await host.step()
}

async function rotate(owner: Sale['owner'], key = person()) {
  await Chain.send(
    chain,
    owner,
    Operators.setHotKeyCall(chain, key.address, await Operators.consent(chain, key, owner.address)),
  )
}

async function stepUntil({ api }: Sale, state: object | null) {
  const stepped = async () => host.step().then(() => api.hosting.node())
  const poll = expect.poll(stepped, patiently)
  await (state ? poll.toMatchObject(state) : poll.toBeNull())
}

test('a session that is open through a reprice, a pause and a restart is served and paid at its own price', async () => {
  const sale = await sell()
  const { owner, listing, api } = sale
  const [id, before] = [await used(sale), await Token.balance(chain, owner.address)]
  await Chain.send(chain, owner, Services.updateCall(chain, listing.id, { ...listing, pricePerCall: 5000n }))
  const dearer = await chain.session({ buyer, service: { ...listing, pricePerCall: 5000n } })
  expect((await pay(sale, dearer.id, 1000n)).error.code).toBe(402)
  expect(await pay(sale, dearer.id, 5000n)).toHaveProperty('result')
  await pause(sale)
  await host.restart()
  expect(await pay(sale, id, 2000n)).toHaveProperty('result')

  expect(await api.operate.activity()).toMatchObject({ unsettled: 7000n })
  for (const each of [id, dearer.id]) await api.operate.settle({ id: each })
  await expect.poll(() => Token.balance(chain, owner.address), patiently).toBe(before + 6650n)
})

test('deleting one service of two settles its sessions, used or not, and leaves the other serving', async () => {
  const first = await sell()
  const kept = await used(first)
  const second = await sell(first.owner)
  const [id, unused] = [await used(second), await chain.session({ buyer, service: second.listing })]
  await expect(second.api.hosting.remove({ id: second.id })).rejects.toThrow('Pause its listing first')
  await pause(second)
  await second.api.hosting.remove({ id: second.id })
  await host.step()

  await expect.poll(() => onChain(id), patiently).toMatchObject({ status: 'settled', spent: 1000n })
  await expect.poll(() => onChain(unused.id), patiently).toMatchObject({ status: 'settled', spent: 0n })
  expect((await pay(second, id, 2000n)).status).toBe(404)
  expect(await pay(first, kept, 2000n)).toHaveProperty('result')
})

test('a deleted node with no gas keeps its vouchers, and is erased once they are settled', async () => {
  const sale = await sell()
  const { owner, hotKey, api } = sale
  const id = await used(sale)
  await chain.test.setBalance({ address: hotKey, value: 0n })
  await pause(sale)
  await api.hosting.removeNode()
  await stepUntil(sale, { settled: false, problem: expect.stringContaining('hot key has gas') })
  expect(existsSync(join(host.data, hotKey))).toBe(true)

  const ether = await chain.client.getBalance(owner)
  await chain.test.setBalance({ address: hotKey, value: parseEther('1') })
  await stepUntil(sale, null)
  expect(await onChain(id)).toMatchObject({ status: 'settled', spent: 1000n })
  expect(existsSync(join(host.data, hotKey))).toBe(false)
  expect((await chain.client.getBalance(owner)) - ether).toBeGreaterThan(parseEther('0.99'))
})

test('a move settles for good before the key changes, and its config runs the same services', async () => {
  await host.restart({ finalityBlocks: 3 })
  onTestFinished(() => host.restart())
  const sale = await sell()
  const { owner, api, listing } = sale
  const pack = await host.sell({ owner })
  const [id, later] = [await used(sale), await chain.session({ buyer, service: listing })]
  const { config, variables } = await api.hosting.config()
  expect(JSON.stringify(config)).not.toContain(source.key)

  await api.hosting.setRunning({ isRunning: false })
  await host.step()
  await expect.poll(() => onChain(id), patiently).toMatchObject({ status: 'settled', spent: 1000n })
  await stepUntil(sale, { settled: false, problem: null })
  expect((await pay(sale, later.id, 1000n)).error.code).toBe(429)
  await chain.test.mine({ blocks: 3 })
  await stepUntil(sale, { settled: true })

  const [key, folder] = [await chain.buyer({ usdc: 0n }), temporaryHome()]
  await rotate(owner, key)
  mkdirSync(join(folder, 'farebox-node'))
  writeFileSync(join(folder, 'farebox-node', 'hot-key'), key.key)
  writeFileSync(join(folder, 'deployment.json'), JSON.stringify(chain.deployment))
  writeFileSync(join(folder, 'farebox-node.json'), JSON.stringify({ ...config, logLevel: 'silent' }))
  const options = await loadNodeConfig(join(folder, 'farebox-node.json'), {
    [variables[0].name]: `Bearer ${source.key}`,
  } as never)
  const node = await startNode({ ...options, port: 0 })
  onTestFinished(async () => void (await Promise.all([node.close(), options.upstreams[0].close()])))
  await expect(api.hosting.removeNode()).rejects.toThrow('still sends buyers')
  const moved = [listing, pack.listing].map((each) => ({ ...each, endpoint: `${node.url}/s/${each.id}/mcp` }))
  for (const each of moved) await Chain.send(chain, owner, Services.updateCall(chain, each.id, each))
  await expect(api.hosting.consent()).rejects.toThrow('You already run a node')
  await api.hosting.removeNode()
  await stepUntil(sale, null)

  const voucher = await chain.voucher(buyer, later.id, 1000n)
  expect(await upstream.call('echo', { text: 'moved' }, voucher, undefined, moved[0])).toHaveProperty(
    'result',
  )
  const { body } = await upstream.post(moved[1].endpoint, { jsonrpc: '2.0', id: 1, method: 'tools/list' })
  expect(body.result.tools).toMatchObject([{ name: 'convert_time' }, { name: 'cron_runs' }])
  expect(await node.settleAll()).toMatchObject({ settled: 1, amount: 1000n })
})

test('a node whose key is replaced behind its back stops serving, and settles once it has the key again', async () => {
  const sale = await sell()
  const { owner, api, hotKey } = sale
  const id = await used(sale)
  await rotate(owner)
  await api.hosting.setRunning({ isRunning: false })
  await stepUntil(sale, { settled: false, problem: expect.stringContaining('no longer your hot key') })
  expect((await pay(sale, id, 2000n)).status).toBe(503)

  await Chain.send(chain, owner, Operators.setHotKeyCall(chain, hotKey, await api.hosting.consent()))
  await stepUntil(sale, { settled: true })
  expect(await onChain(id)).toMatchObject({ status: 'settled', spent: 1000n })
  await api.hosting.setRunning({ isRunning: true })
  await host.step()
  await used(sale)
})

test("an operator's own node keeps its hot key until it is paused and has nothing open", async () => {
  const own = await startTestNode(chain)
  onTestFinished(own.stop)
  const { hosting } = server.as(own.owner.address)
  const { id } = await chain.session({ buyer, service: own.service })
  await own.call('echo', { text: 'paid' }, await chain.voucher(buyer, id, 1000n))
  await expect(sell(own.owner)).rejects.toThrow(/You already run a node.*host from another wallet/)
  await pause({ owner: own.owner, listing: own.service })
  await expect(sell(own.owner)).rejects.toThrow('First settle its open sessions')
  expect(await hosting.node()).toBeNull()

  await own.settle(id)
  await server.index()
  expect((await hosting.offer()).obstacle).toBeUndefined()
})

test("a host refuses a data folder that is not its tenants'", async () => {
  await sell()
  const { hosting } = server.env
  const env = { ...server.env, hosting: hosting && { ...hosting, data: temporaryHome() } }
  await expect(startHost({ ...server, env }, { log: createLogger('silent') })).rejects.toThrow(
    'Set FAREBOX_HOST_DATA to that folder',
  )
})
