import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { type Person, startChain, type TestChain } from '../../test/chain.ts'
import { startTestNode, type TestNode } from '../../test/node.ts'
import { startRpcProxy } from '../../test/rpc-proxy.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'

const script = scriptedTools()
const key = (value: string) => ({ [Wire.meta.idempotencyKey]: value })
const started = (name: string) => expect.poll(() => script.count(name), { timeout: 20_000 }).toBe(1)
const settings = { maxResultBytes: 100_000, maxWaitingCalls: 3, freeFailuresPerMinute: 12, drainSeconds: 20 }
let chain: TestChain
let node: TestNode

beforeAll(async () => {
  chain = await startChain()
  node = await startTestNode(chain, { tools: script.tools, settings })
})
afterAll(async () => {
  await node.stop()
  await chain.stop()
})

async function open(on = node, payer?: Person) {
  const buyer = payer ?? (await chain.buyer())
  const { id } = await chain.session({ buyer, service: on.service })
  const vouchers = await Promise.all([1000n, 2000n, 3000n].map((amount) => chain.voucher(buyer, id, amount)))
  const settled = async () => (await on.settle(id)).body.cumulativeAmount
  return { id, buyer, vouchers, settled }
}

function rawCall(args: object, voucher, meta: object, init: RequestInit = {}) {
  const params = { name: 'act', arguments: args, payment: Wire.toPayment(voucher), _meta: meta }
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })
  return fetch(`${node.url}/mcp`, { method: 'POST', body, ...init })
}

describe('what is charged', () => {
  test.each([
    ['throw', { error: { code: -32603, message: 'the tool failed, and the call was not charged' } }],
    ['refuse', { error: { code: -32602, message: 'no such city' } }],
    ['isError', { result: { isError: true } }],
    ['nonsense', { error: { code: -32603 } }],
    ['huge', { error: { message: expect.stringContaining('limit of 100000 bytes') } }],
  ])('a tool that ends in "%s" is free, now and at settlement', async (end, answer) => {
    const { vouchers, settled } = await open()
    expect((await node.call('act', { name: end }, vouchers[0])).result.content[0].text).toContain('error')
    expect(await node.call('act', { name: end, end }, vouchers[1], key(end))).toMatchObject(answer)
    expect(await settled()).toBe('1000')
  })

  test("the log has neither signatures nor the secrets in a tool's error", async () => {
    const { vouchers, settled } = await open()
    await node.call('act', { name: 'leak', end: 'throw' }, vouchers[0])
    await node.call('act', { name: 'leak' }, vouchers[0])
    await settled()
    const log = node.logs.join('')
    expect(node.logs.map((line) => JSON.parse(line).msg)).toEqual(
      expect.arrayContaining(['a tool failed', 'session settled']),
    )
    for (const secret of [
      'hunter2',
      vouchers[0].signature.slice(2),
      node.hotKey.key.slice(2),
      node.options.token,
    ]) {
      expect(log).not.toContain(secret)
    }
  })

  test('a tool that never answers is ended, free, and frees its session', async () => {
    const hasty = await startTestNode(chain, { tools: script.tools, settings: { toolTimeoutSeconds: 0.05 } })
    const { vouchers } = await open(hasty)
    expect((await hasty.call('act', { name: 'slow', hold: true }, vouchers[0])).error.message).toMatch(
      /did not answer/,
    )
    expect(script.aborted).toContain('slow')
    expect((await hasty.call('echo', { text: 'a' }, vouchers[0])).result).toBeDefined()
    await hasty.stop()
  })

  test('free failures are limited for each payer, across its sessions, and not for others', async () => {
    const { buyer, vouchers } = await open()
    const [second, other] = [await open(node, buyer), await open()]
    await expect
      .poll(async () => (await node.call('echo', {}, vouchers[0])).error.code, {
        interval: 0,
        timeout: 20_000,
      })
      .toBe(429)
    expect((await node.call('echo', { text: 'a' }, second.vouchers[0])).error.code).toBe(429)
    expect((await node.call('echo', { text: 'a' }, other.vouchers[0])).result).toBeDefined()
  })
})

describe('turns', () => {
  test('of parallel calls with one voucher, one runs', async () => {
    const { vouchers, settled } = await open()
    const answers = await Promise.all(
      ['a', 'b', 'c'].map((k) => node.call('act', { name: 'race' }, vouchers[0], key(k))),
    )
    expect(answers.map(({ error }) => error?.code).sort()).toEqual([402, 402, undefined])
    expect([script.count('race'), await settled()]).toEqual([1, '1000'])
  })

  test("a full queue refuses at once, and a stranger's junk takes no place in it", async () => {
    const { id, vouchers } = await open()
    const holding = node.call('act', { name: 'queue', hold: true }, vouchers[0])
    await started('queue')
    const junk = await chain.voucher(await chain.buyer(), id, 2000n)
    expect((await node.call('echo', { text: 'a' }, junk)).error.code).toBe(402)
    const waiting = Array.from({ length: 4 }, () => node.call('echo', { text: 'a' }, vouchers[1]))
    expect((await Promise.race(waiting)).error.code).toBe(429)
    script.release('queue')
    await holding
    expect((await Promise.all(waiting)).filter(({ result }) => result)).toHaveLength(1)
  })
})

describe('retries', () => {
  test('get the stored response through a restart and after settlement, with one run and one charge', async () => {
    const { vouchers, settled } = await open()
    const first = await node.call('act', { name: 'once', hold: false }, vouchers[0], key('k'))
    const retry = () => node.call('act', { hold: false, name: 'once' }, vouchers[0], key('k'))
    expect(await retry()).toEqual(first)
    await node.restart()
    expect(await retry()).toEqual(first)
    expect(await settled()).toBe('1000')
    expect(await retry()).toEqual(first)
    expect(script.count('once')).toBe(1)
  })

  test('need the same key, voucher and invocation', async () => {
    const { vouchers } = await open()
    await node.call('echo', { text: 'a' }, vouchers[0], key('k'))
    const strangers = [
      node.call('echo', { text: 'a' }, vouchers[0]),
      node.call('echo', { text: 'a' }, vouchers[0], key('other')),
      node.call('echo', { text: 'b' }, vouchers[0], key('k')),
      node.call('wordcount', { text: 'a' }, vouchers[0], key('k')),
      node.call('echo', { text: 'a' }, { ...vouchers[0], signature: vouchers[1].signature }, key('k')),
    ]
    for (const { error } of await Promise.all(strangers)) expect(error.code).toBe(402)
  })

  test('fetch the result of a call whose connection dropped', async () => {
    const { vouchers, settled } = await open()
    const args = { name: 'dropped', hold: true }
    const connection = new AbortController()
    const lost = rawCall(args, vouchers[0], key('k'), { signal: connection.signal })
    await started('dropped')
    connection.abort()
    await expect(lost).rejects.toThrow()
    const retry = node.call('act', args, vouchers[0], key('k'))
    await node.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'ping' })
    script.release('dropped')
    expect((await retry).result).toBeDefined()
    expect([script.count('dropped'), await settled()]).toEqual([1, '1000'])
  })

  test('do not run a failed tool with side effects again', async () => {
    const { vouchers } = await open()
    const call = () => node.call('act', { name: 'failed', end: 'throw' }, vouchers[0], key('k'))
    expect(await call()).toEqual(await call())
    expect(script.count('failed')).toBe(1)
  })

  test('of a call that a crash cut short are told so, run nothing and pay nothing', async () => {
    const crashed = await startTestNode(chain, { tools: script.tools })
    const { vouchers, settled } = await open(crashed)
    await crashed.call('echo', { text: 'a' }, vouchers[0], key('first'))
    const call = () => crashed.call('act', { name: 'crash', hold: true }, vouchers[1], key('k'))
    const running = call()
    await started('crash')
    const folder = mkdtempSync(join(tmpdir(), 'farebox-crashed-'))
    cpSync(crashed.options.folder, folder, { recursive: true, filter: (path) => !path.endsWith('-lock') })
    script.release('crash')
    await running
    await crashed.restart({ folder })
    expect((await call()).error).toMatchObject({ code: -32603, data: { reason: 'outcome unknown' } })
    expect([script.count('crash'), await settled()]).toEqual([1, '1000'])
    await crashed.stop()
    rmSync(folder, { recursive: true })
  })
})

describe('progress and cancelling', () => {
  test('progress streams before the result, and a cancel by key reaches the tool and is free', async () => {
    const { vouchers, settled } = await open()
    const meta = { ...key('cancel me'), progressToken: 'p' }
    const response = await rawCall({ name: 'cancel', hold: true }, vouchers[0], meta, {
      headers: { accept: 'text/event-stream' },
    })
    const cancel = (name: string) =>
      node.post('/mcp', {
        jsonrpc: '2.0',
        method: 'notifications/cancelled',
        params: { requestId: 1, _meta: key(name) },
      })
    await cancel('another')
    expect(script.aborted).not.toContain('cancel')
    expect((await cancel('cancel me')).status).toBe(202)
    const events = [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json))
    expect(events).toMatchObject([
      { method: 'notifications/progress', params: { progressToken: 'p', progress: 1, total: 2 } },
      { id: 1, error: { data: { reason: 'cancelled' } } },
    ])
    expect(script.aborted).toContain('cancel')
    expect(await settled()).toBe('0')
  })

  test('a dropped call with no key is cancelled, as nobody could fetch its result', async () => {
    const { vouchers, settled } = await open()
    const connection = new AbortController()
    const lost = rawCall({ name: 'gone', hold: true }, vouchers[0], {}, { signal: connection.signal })
    await started('gone')
    connection.abort()
    await expect(lost).rejects.toThrow()
    await expect.poll(() => script.aborted, { timeout: 20_000 }).toContain('gone')
    expect(await settled()).toBe('0')
  })

  test('a shutdown lets a running call finish, and keeps its voucher', async () => {
    const { vouchers, settled } = await open()
    const running = node.call('act', { name: 'drain', hold: true }, vouchers[0])
    await started('drain')
    const restarted = node.restart()
    await expect(fetch(`${node.url}/live`)).rejects.toThrow()
    script.release('drain')
    expect((await running).result).toBeDefined()
    await restarted
    expect(await settled()).toBe('1000')
  })
})

test('an open session costs no RPC, outlives an outage, and made-up ids are no flood', async () => {
  const proxy = await startRpcProxy(chain.deployment.rpc)
  const proxied = await startTestNode({ ...chain, deployment: { ...chain.deployment, rpc: proxy.url } })
  const known = await open(proxied)
  const reads = () => proxy.methods.filter((method) => method === 'eth_call').length
  await proxied.call('echo', { text: 'a' }, known.vouchers[0])

  const before = reads()
  const madeUp = Array.from({ length: 200 }, (_, n) => ({
    ...known.vouchers[0],
    sessionId: 10_000n + BigInt(n),
  }))
  const answers = await Promise.all(madeUp.map((voucher) => proxied.call('echo', { text: 'a' }, voucher)))
  expect(new Set(answers.map(({ error }) => error.data.reason))).toEqual(new Set(['no such session']))
  expect(reads() - before).toBeLessThan(100)

  proxy.refuses = () => true
  const unseen = await open(proxied)
  expect((await proxied.call('echo', { text: 'a' }, known.vouchers[1])).result).toBeDefined()
  expect((await proxied.call('echo', { text: 'a' }, unseen.vouchers[0])).error.data.reason).toBe(
    'chain unreachable',
  )
  proxy.refuses = () => false
  expect((await proxied.call('echo', { text: 'a' }, unseen.vouchers[0])).result).toBeDefined()
  await proxied.stop()
  await proxy.stop()
})

test('a session that the node saw open needs no read, unless it saw it close too', async () => {
  const proxy = await startRpcProxy(chain.deployment.rpc)
  const proxied = await startTestNode({ ...chain, deployment: { ...chain.deployment, rpc: proxy.url } })
  proxy.refuses = () => true
  const [opened, closed] = [await open(proxied), await open(proxied)]
  await Chain.send(chain, proxied.owner, Sessions.settleCall(chain, closed.vouchers[0]))
  proxy.refuses = (method) => method === 'eth_call'

  const call = ({ vouchers }) => proxied.call('echo', { text: 'a' }, vouchers[1])
  await expect.poll(async () => (await call(opened)).result, { timeout: 20_000 }).toBeDefined()
  expect((await call(closed)).error.data.reason).toBe('chain unreachable')
  await proxied.stop()
  await proxy.stop()
})
