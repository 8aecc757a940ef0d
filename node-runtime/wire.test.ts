import { request } from 'node:http'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { type Person, person, startChain, type TestChain } from '../test/chain.ts'
import { startTestNode, type TestNode } from '../test/node.ts'
import { demoTools } from './index.ts'

let chain: TestChain
let node: TestNode
let buyer: Person

beforeAll(async () => {
  chain = await startChain()
  buyer = await chain.buyer()
  const services = [{}, { price: 5n }, { price: 0n, tools: demoTools.slice(1) }]
  node = await startTestNode(chain, { services, settings: { maxBodyBytes: 8_000_000 } })
})
afterAll(async () => {
  await node.stop()
  await chain.stop()
})

const rpc = (method: unknown, params?: unknown) => ({ jsonrpc: '2.0', id: 7, method, params })
const open = () => chain.session({ buyer, service: node.service, deposit: 3000n })

describe('routes', () => {
  test('/live is a bare 200', async () => {
    const response = await fetch(`${node.url}/live`)
    expect([response.status, await response.text()]).toEqual([200, ''])
  })

  test('/services lists what the registry says, in order', async () => {
    const listed = await (await fetch(`${node.url}/services`)).json()
    expect(listed.map(({ pricePerCall }) => pricePerCall)).toEqual(['1000', '5', '0'])
    const { id, category, descriptorURI, endpoint } = node.service
    const acceptedAssets = [chain.deployment.contracts.usdc]
    expect(listed[0]).toMatchObject({ serviceId: `${id}`, category, descriptorURI, acceptedAssets, endpoint })
  })

  test('tools/list is free, as one bare POST, for each service', async () => {
    const names = async (path: string) =>
      (await node.post(path, rpc('tools/list'))).body.result.tools.map(({ name }) => name)
    expect(await names('/mcp')).toEqual(['wordcount', 'echo'])
    expect(await names('/mcp/?x=1')).toEqual(['wordcount', 'echo'])
    expect(await names(node.services[2].endpoint)).toEqual(['echo'])
    const [tool] = (await node.post('/mcp', rpc('tools/list'))).body.result.tools
    expect(tool).toMatchObject({
      description: expect.any(String),
      inputSchema: { type: 'object', required: ['text'] },
    })
  })

  test('/metrics needs the token, and counts calls and charges', async () => {
    const { id } = await chain.session({ buyer, service: node.services[1] })
    await node.call('echo', { text: 'a' }, await chain.voucher(buyer, id, 5n), {}, node.services[1])
    for (const headers of [{}, { authorization: 'Bearer wrong' }, { authorization: node.options.token }]) {
      expect((await fetch(`${node.url}/metrics`, { headers })).status).toBe(401)
    }
    const text = await (await fetch(`${node.url}/metrics`, { headers: node.bearer })).text()
    const labels = `service="${node.services[1].id}",tool="echo"`
    expect(text).toContain(`farebox_calls_total{${labels},outcome="served"} 1\n`)
    expect(text).toContain(`farebox_charged_units_total{${labels}} 5\n`)
    expect(text).toContain('farebox_hot_key_ether 10\n')
  })

  test('an unknown route is a 404 and a wrong method a 405', async () => {
    expect((await node.post('/s/999/mcp', rpc('tools/list'))).status).toBe(404)
    expect((await node.post('/constructor', {})).status).toBe(404)
    const response = await fetch(`${node.url}/mcp`)
    expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST'])
  })

  test.each([
    [{ host: 'rebound.example' }, 403],
    [{ origin: 'https://stranger.example' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'localhost:1', origin: 'http://localhost:3000' }, 200],
  ])('with headers %j a private node answers %d', async (headers, status) => {
    const response = await new Promise((resolve) =>
      request(`${node.url}/services`, { headers }, resolve).end(),
    )
    expect(response.resume().statusCode).toBe(status)
    expect(response.headers['access-control-allow-origin']).toBe(status === 200 ? '*' : undefined)
  })
})

describe('paid calls', () => {
  test('each voucher is the running total, in params or in _meta', async () => {
    const { id } = await open()
    const first = await node.call(
      'wordcount',
      { text: ' one two\tthree\nfour ' },
      await chain.voucher(buyer, id, 1000n),
    )
    expect(first).toEqual({ jsonrpc: '2.0', id: 1, result: { content: [{ type: 'text', text: '4' }] } })
    const { signature } = await chain.voucher(buyer, id, 2000n)
    const meta = { 'farebox/payment': { sessionId: `${id}`, cumulativeAmount: '2000', signature } }
    expect((await node.call('wordcount', { text: '' }, undefined, meta)).result.content[0].text).toBe('0')
  })

  test('takes a 5 MB argument, arguments as JSON text, and a body with a BOM', async () => {
    const { id } = await open()
    const text = 'é'.repeat(2_500_000)
    const echoed = await node.call('echo', { text }, await chain.voucher(buyer, id, 1000n), {
      'farebox/idempotency-key': 'k',
    })
    expect(echoed.result.content[0].text === text).toBe(true)
    const parsed = await node.call('echo', '{"text":"hi"}', await chain.voucher(buyer, id, 2000n))
    expect(parsed.result.content[0].text).toBe('hi')
    expect((await node.post('/mcp', `\uFEFF${JSON.stringify(rpc('ping'))}\r\n`)).body.result).toEqual({})
  })

  test('a service with price 0 needs no session', async () => {
    expect(
      (await node.call('echo', { text: 'free' }, undefined, {}, node.services[2])).result.content[0].text,
    ).toBe('free')
  })
})

describe('JSON-RPC errors', () => {
  const nested = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"arguments":${'['.repeat(50_000)}${']'.repeat(50_000)}}}`
  test.each([
    ['text that is not JSON', '{"jsonrpc":', 400, -32700, null],
    ['an empty body', '', 400, -32700, null],
    ['another jsonrpc version', { ...rpc('tools/list'), jsonrpc: '1.0' }, 400, -32600, 7],
    ['a method that is not a string', rpc(5), 400, -32600, 7],
    ['a batch', [rpc('tools/list')], 400, -32600, null],
    ['null', 'null', 400, -32600, null],
    ['deep nesting', nested, 400, -32600, 7],
    ['too large a body', JSON.stringify(rpc('ping', 'x'.repeat(8_000_000))), 413, -32600, null],
    ['an unknown method', rpc('resources/list'), 200, -32601, 7],
    [
      'an unknown method of the stateless revision',
      rpc('resources/list', { _meta: { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' } }),
      404,
      -32601,
      7,
    ],
    ['no params', rpc('tools/call'), 200, -32602, 7],
    ['an unknown tool, before payment', rpc('tools/call', { name: 'toString' }), 200, -32602, 7],
    [
      'a key that is not text',
      rpc('tools/call', { name: 'echo', _meta: { 'farebox/idempotency-key': 1 } }),
      200,
      -32602,
      7,
    ],
    [
      'an unknown revision',
      rpc('ping', { _meta: { 'io.modelcontextprotocol/protocolVersion': '2099-01-01' } }),
      400,
      -32022,
      7,
    ],
  ])('%s', async (_name, body, status, code, id) => {
    expect(await node.post('/mcp', body)).toMatchObject({
      status,
      body: { jsonrpc: '2.0', id, error: { code } },
    })
  })

  test('bad arguments come after payment, and are free', async () => {
    const { id } = await open()
    const voucher = await chain.voucher(buyer, id, 1000n)
    expect((await node.call('echo', { text: 5 })).error.code).toBe(402)
    for (const args of [{ text: 5 }, undefined, ['a'], 'not json']) {
      expect((await node.call('echo', args, voucher)).error).toMatchObject({
        code: -32602,
        message: expect.stringContaining('invalid arguments'),
      })
    }
    expect((await node.call('echo', { text: 'a' }, voucher)).result).toBeDefined()
  })
})

describe('payment checks', () => {
  async function refusal(payment: unknown, path = '/mcp') {
    const { status, body } = await node.post(
      path,
      rpc('tools/call', { name: 'echo', arguments: { text: 'a' }, payment }),
    )
    expect([status, body.error.code]).toEqual([200, 402])
    expect(body.error.message).toContain(`payment required: ${body.error.data.reason}`)
    return body.error.data
  }
  async function payment(id: bigint, amount: bigint, signer = buyer) {
    return {
      sessionId: `${id}`,
      cumulativeAmount: `${amount}`,
      signature: (await chain.voucher(signer, id, amount)).signature,
    }
  }

  test('no payment gets the price and the asset', async () => {
    const asset = chain.deployment.contracts.usdc
    expect(await refusal(undefined)).toEqual({
      required: '1000',
      asset,
      sessionId: null,
      reason: 'no payment',
    })
  })

  test('1: each number has one spelling, and all three fields are there', async () => {
    const good = await payment((await open()).id, 1000n)
    const ids = [
      `0${good.sessionId}`,
      `+${good.sessionId}`,
      ` ${good.sessionId}`,
      `${good.sessionId}\n`,
      '0x1',
      '1e0',
      '1.0',
      '-1',
      '',
      `${2n ** 256n}`,
      1,
      null,
    ]
    const shapes = [
      ...ids.map((sessionId) => ({ ...good, sessionId })),
      ...['01000', 1000, undefined].map((cumulativeAmount) => ({ ...good, cumulativeAmount })),
      ...['', undefined, 5].map((signature) => ({ ...good, signature })),
      'paid',
      [],
    ]
    for (const shape of shapes) expect((await refusal(shape)).reason).toBe('malformed payment')
  })

  test('2: a session must exist, and is found as soon as it does', async () => {
    const next = (await open()).id + 1n
    for (const id of [0n, next, 2n ** 256n - 1n]) {
      expect(await refusal(await payment(id, 1000n))).toMatchObject({
        reason: 'no such session',
        sessionId: `${id}`,
      })
    }
    await open()
    expect(
      (await node.call('echo', { text: 'a' }, await chain.voucher(buyer, next, 1000n))).result,
    ).toBeDefined()
  })

  test('3: it must be open, and for this operator and service, whatever its signature', async () => {
    const settled = await open()
    await node.call('echo', { text: 'a' }, await chain.voucher(buyer, settled.id, 1000n))
    await node.settle(settled.id)
    expect(await refusal(await payment(settled.id, 2000n))).toMatchObject({
      reason: 'session is not open',
      required: '2000',
    })
    const others = [await chain.service(), node.services[1]]
    for (const service of others) {
      const { id } = await chain.session({ buyer, service, deposit: 3000n })
      expect((await refusal({ ...(await payment(id, 1000n)), signature: '0x00' })).reason).toBe(
        'session is not open',
      )
    }
  })

  test("4: the signature is well formed and the client's, whatever the amount", async () => {
    const { id } = await open()
    const good = await payment(id, 9000n)
    for (const signature of [
      '0x',
      '0x1234',
      'nonsense',
      `0x${'00'.repeat(65)}`,
      good.signature.slice(0, -2),
    ]) {
      expect((await refusal({ ...good, signature })).reason).toBe('invalid voucher signature')
    }
    for (const forged of [await payment(id, 9000n, person()), { ...good, cumulativeAmount: '1000' }]) {
      expect((await refusal(forged)).reason).toBe('voucher not signed by session client')
    }
  })

  test('5: the total covers this call and stays within the deposit', async () => {
    const { id } = await open()
    expect(await refusal(await payment(id, 999n))).toMatchObject({
      reason: 'insufficient cumulative amount',
      required: '1000',
    })
    expect((await refusal(await payment(id, 3001n))).reason).toBe('cumulative amount exceeds deposit')
    await node.call('echo', { text: 'a' }, await chain.voucher(buyer, id, 1500n))
    expect(await refusal(await payment(id, 1500n))).toEqual({
      reason: 'insufficient cumulative amount',
      required: '2500',
      asset: chain.deployment.contracts.usdc,
      sessionId: `${id}`,
    })
    expect(
      (await node.call('echo', { text: 'a' }, await chain.voucher(buyer, id, 3000n))).result,
    ).toBeDefined()
  })
})
