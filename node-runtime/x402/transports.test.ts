import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { PaymentRequiredV2Schema } from '@x402/core/schemas'
import { decodePaymentResponseHeader, wrapFetchWithPayment } from '@x402/fetch'
import { afterAll, expect, test } from 'vitest'
import * as z from 'zod'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Tills from '../../sdk/chain/Tills.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as X402 from '../../sdk/protocol/X402.ts'
import { startChain } from '../../test/chain.ts'
import { grant } from '../../test/delegation.ts'
import { startTestNode } from '../../test/node.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'
import { authorizationOf, challengeAt, paymentFor, postPaid, stockClient } from '../../test/x402.ts'
import { defineTool } from '../index.ts'

const script = scriptedTools()
const fields = Object.fromEntries(
  Array.from({ length: 300 }, (_, index) => [`field${index}`, z.string().optional()]),
)
const tools = [
  ...script.tools,
  defineTool({
    name: 'sum/ü 1',
    description: 'Has an output schema, a large input schema and an awkward name.',
    input: z.object(fields),
    output: z.object({ sum: z.number() }),
    run: () => ({ content: [], structuredContent: { sum: 3 }, _meta: { own: true } }),
  }),
]
const delegated = grant()
const chain = await startChain()
const services = [{}, { price: 0n }, { principals: [delegated.principal.address] }, {}]
const node = await startTestNode(chain, { tools, services, settings: { relays: 'none' } })
afterAll(() => node.stop().then(chain.stop))

const buyer = await chain.buyer({ eth: 0n })
const route = (tool?: string, service = 0) => X402.url(node.services[service].endpoint, tool)
const spent = async () => 1_000_000_000n - (await Token.balance(chain, buyer.address))
const paying = wrapFetchWithPayment(fetch, stockClient(buyer))
const post = (url: string, args: unknown) => paying(url, { method: 'POST', body: JSON.stringify(args) })

test('unmodified @x402/fetch pays for a call with no gas of its own, and the money is split', async () => {
  const earned = await Token.balance(chain, node.owner.address)
  const response = await post(`${node.url}/x402/tools/wordcount`, { text: 'one two three four' })
  expect([response.status, await response.json()]).toEqual([200, { content: [{ type: 'text', text: '4' }] }])

  const receipt = decodePaymentResponseHeader(response.headers.get('payment-response') ?? '')
  expect(receipt).toMatchObject({ success: true, network: 'eip155:31337', payer: buyer.address })
  const landed = await chain.client.getTransactionReceipt({ hash: receipt.transaction as `0x${string}` })
  expect(landed.from).toBe(node.hotKey.address.toLowerCase())
  expect(await spent()).toBe(1000n)
  expect(await Token.balance(chain, chain.deployment.treasury)).toBe(50n)
  expect(await Token.balance(chain, node.owner.address)).toBe(earned + 950n)
  const metrics = await fetch(`${node.url}/metrics`, { headers: node.bearer }).then((answer) => answer.text())
  expect(metrics).toContain('tool="wordcount",outcome="served"} 1')
  expect(metrics).toContain('farebox_collected_units_total 1000')
})

test("a challenge names the operator's till, the token's own domain and the tool's arguments", async () => {
  const challenge = await challengeAt(route('echo'))
  expect(PaymentRequiredV2Schema.parse(challenge)).toMatchObject({
    resource: { url: route('echo') },
    accepts: [
      {
        scheme: 'exact',
        amount: '1000',
        payTo: Tills.addressOf(chain.deployment, node.owner.address),
        extra: { name: 'USD Coin', version: '2' },
      },
    ],
    extensions: { bazaar: { info: { input: { type: 'http', body: { text: expect.any(String) } } } } },
  })
})

test('a tool with a large schema and an awkward name can be bought', async () => {
  const response = await post(route('sum/ü 1'), {})
  expect(await response.json()).toMatchObject({ structuredContent: { sum: 3 } })
})

test.each([
  ['isError', 422],
  ['refuse', 400],
  ['throw', 500],
  ['not an ending', 400],
])('a tool that ends in %s is free', async (end, status) => {
  const before = await spent()
  const response = await post(route('act'), { name: end, end })
  expect([response.status, response.headers.get('payment-response')]).toEqual([status, null])
  expect(await response.text()).not.toContain('hunter2')
  expect(await spent()).toBe(before)
})

test('a free service asks for nothing, and bad requests are refused before any payment', async () => {
  const status = async (url: string, body: string) => (await fetch(url, { method: 'POST', body })).status
  expect(await status(route('echo', 1), '\ufeff{"text":"hi"}')).toBe(200)
  expect(await status(route('nothing'), '{}')).toBe(404)
  expect(await status(`${node.url}/x402/tools/%E0`, '{}')).toBe(404)
  expect(await status(route('echo'), '{text')).toBe(400)
  expect(await status(route('echo'), `${'['.repeat(200)}${']'.repeat(200)}`)).toBe(400)
})

test('a payment that the token or the terms would refuse runs nothing, and says why', async () => {
  const url = route('act')
  const good = await paymentFor(url, buyer)
  const { signature, nonce } = authorizationOf(good)
  const signed = (changed: string) => ({ ...good, payload: { ...good.payload, signature: changed } })
  const poor = await chain.buyer({ usdc: 999n })
  const cases = [
    [await paymentFor(url, buyer, { amount: '999' }), 402, 'value_mismatch'],
    [await paymentFor(url, buyer, { payTo: node.owner.address }), 402, 'recipient_mismatch'],
    [await paymentFor(url, buyer, { network: 'eip155:8453' }), 402, 'network_mismatch'],
    [await paymentFor(url, buyer, { asset: buyer.address }), 402, 'invalid_payment_requirements'],
    [await paymentFor(url, buyer, { maxTimeoutSeconds: 20 }), 402, 'valid_before'],
    [await paymentFor(url, poor), 402, 'insufficient_balance'],
    [await paymentFor(url, { ...poor, address: buyer.address }), 402, 'signature'],
    // The library reads a v of 0 or 1 as 27 or 28, and USDC doesn't.
    [signed(signature.replace(/1b$/, '00').replace(/1c$/, '01')), 402, 'invalid_exact_evm'],
    [signed(nonce), 402, 'signature'],
    [signed('0xz'), 400, 'invalid_payload'],
    [{ ...good, accepted: { ...good.accepted, extra: {} } }, 400, 'invalid_payload'],
    [{ ...good, x402Version: 1 }, 400, 'invalid_payload'],
  ] as const
  for (const [payment, status, reason] of cases) {
    const answer = await postPaid(url, { name: 'refused' }, payment)
    expect(answer).toMatchObject({ status, receipt: { success: false }, body: { x402Version: 2 } })
    expect(answer.receipt.errorReason).toContain(reason)
  }
  expect(script.count('refused')).toBe(0)
})

test('a smart wallet pays', async () => {
  const wallet = await chain.smartWallet()
  const answer = await postPaid(route('echo'), { text: 'hi' }, await paymentFor(route('echo'), wallet))
  expect(answer).toMatchObject({ status: 200, receipt: { payer: wallet.address } })
})

test('a service that was taken off sale takes no payment', async () => {
  const payment = await paymentFor(route('act', 3), buyer)
  await Chain.send(chain, node.owner, Services.setActiveCall(chain, node.services[3].id, false))
  const answer = await postPaid(route('act', 3), { name: 'paused' }, payment)
  expect([answer.status, script.count('paused')]).toEqual([503, 0])
})

test('a service that demands authority demands it of x402 payers too, and audits their calls', async () => {
  const [url, args] = [route('echo', 2), { text: 'hi' }]
  const payment = await paymentFor(url, buyer)
  expect(await postPaid(url, args, payment)).toMatchObject({
    status: 403,
    body: { data: { code: 'unsigned' } },
  })

  await node.post('/delegations', delegated.wire)
  const [action] = Object.values(
    delegated.stamp({ server: node.services[2].endpoint, tool: 'echo', arguments: args }),
  )
  const headers = { 'agent-action': Buffer.from(JSON.stringify(action)).toString('base64') }
  expect((await postPaid(url, args, payment, { headers })).status).toBe(200)
  expect((await postPaid(url, args, await paymentFor(url, buyer), { headers })).status).toBe(403)

  const audit = await fetch(`${node.url}/audit`, { headers: node.bearer }).then((answer) => answer.text())
  expect(
    audit
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toContainEqual(
    expect.objectContaining({
      verdict: 'served',
      payer: buyer.address,
      authorization: {
        asset: chain.deployment.contracts.usdc,
        value: '1000',
        nonce: authorizationOf(payment).nonce,
      },
    }),
  )
})

const info = { name: 'test', version: '1' }
test.each([
  ['1.x', () => new ClientV1(info), TransportV1],
  [
    'stateless 2.x',
    () => new Client(info, { versionNegotiation: { mode: 'auto' } }),
    StreamableHTTPClientTransport,
  ],
])(
  'a stock %s MCP client sees the challenge of a tool with an output schema, and pays',
  async (_, create, Transport) => {
    const client = create()
    await client.connect(new Transport(new URL('/x402/mcp', node.url)) as never)
    await client.listTools()
    const call = { name: 'sum/ü 1', arguments: {} }
    const { isError, structuredContent, content } = await client.callTool(call)
    expect(isError).toBe(true)
    expect(content).toEqual([{ type: 'text', text: JSON.stringify(structuredContent) }])
    expect(structuredContent).toMatchObject({
      extensions: { bazaar: { info: { input: { toolName: call.name } } } },
    })

    const before = await spent()
    const payment = await stockClient(buyer).createPaymentPayload(structuredContent as never)
    expect(await client.callTool({ ...call, _meta: { 'x402/payment': payment } })).toMatchObject({
      structuredContent: { sum: 3 },
      _meta: { own: true, 'x402/payment-response': { success: true, payer: buyer.address } },
    })
    expect(await spent()).toBe(before + 1000n)
    await client.close()
  },
)
