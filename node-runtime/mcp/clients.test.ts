import { execFile } from 'node:child_process'
import { setTimeout } from 'node:timers/promises'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { startChain, type TestChain } from '../../test/chain.ts'
import { startTestNode, type TestNode } from '../../test/node.ts'
import { scriptedTools } from '../../test/scripted-tools.ts'
import type { Tool } from '../index.ts'

const script = scriptedTools()
const text = { type: 'text', text: 'Some text.' }
const image = { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgo=' }
const resource = {
  type: 'resource',
  resource: { uri: 'test://resource', mimeType: 'text/plain', text: 'Inside.' },
}
const tool = (name: string, call: Tool['call'], inputSchema: object = { type: 'object' }) => ({
  definition: { name, description: name, inputSchema },
  call,
})

/** The tools that the conformance suite expects a server to have. */
const conformanceTools = [
  tool('test_simple_text', () => ({ content: [text] })),
  tool('test_image_content', () => ({ content: [image] })),
  tool('test_audio_content', () => ({
    content: [{ type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' }],
  })),
  tool('test_embedded_resource', () => ({ content: [resource] })),
  tool('test_multiple_content_types', () => ({ content: [text, image, resource] })),
  tool('test_error_handling', () => ({ content: [text], isError: true })),
  tool('test_tool_with_progress', async (_args, context) => {
    for (const progress of [0, 50, 100]) {
      context.progress({ progress, total: 100 })
      await setTimeout(50)
    }
    return { content: [text] }
  }),
  tool('json_schema_2020_12_tool', () => ({ content: [text] }), {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: {
      address: { type: 'object', properties: { street: { type: 'string' }, city: { type: 'string' } } },
    },
    properties: { name: { type: 'string' }, address: { $ref: '#/$defs/address' } },
    additionalProperties: false,
  }),
]

let chain: TestChain
let node: TestNode

beforeAll(async () => {
  chain = await startChain()
  node = await startTestNode(chain, {
    services: [{ tools: script.tools }, { price: 0n, tools: conformanceTools }],
  })
})
afterAll(async () => {
  await node.stop()
  await chain.stop()
})

const info = { name: 'test', version: '1' }

async function connectV1() {
  const client = new ClientV1(info)
  await client.connect(new TransportV1(new URL(`${node.url}/mcp`)))
  return { client, call: (params, options?) => client.callTool(params, undefined, options) }
}

async function connectV2(options: object, revision: string) {
  const client = new Client(info, options)
  await client.connect(new StreamableHTTPClientTransport(new URL(`${node.url}/mcp`)))
  expect(client.getNegotiatedProtocolVersion()).toBe(revision)
  return { client, call: (params, options?) => client.callTool(params, options) }
}

describe.each([
  ['1.x', connectV1],
  ['2.x with a handshake', () => connectV2({}, '2025-11-25')],
  ['2.x, stateless', () => connectV2({ versionNegotiation: { mode: 'auto' } }, '2026-07-28')],
])('the official client %s', (name, connect) => {
  test('lists, is challenged, pays, hears progress and cancels', async () => {
    const { client, call } = await connect()
    const buyer = await chain.buyer()
    const { id } = await chain.session({ buyer, service: node.service })
    const paying = async (amount: bigint) => ({
      [Wire.meta.payment]: Wire.toPayment(await chain.voucher(buyer, id, amount)),
    })
    expect((await client.listTools()).tools.map((listed) => listed.name)).toEqual([
      'wordcount',
      'echo',
      'act',
    ])

    const count = { name: 'wordcount', arguments: { text: 'a b c' } }
    await expect(call(count)).rejects.toMatchObject({ code: 402, data: { required: '1000' } })
    expect((await call({ ...count, _meta: await paying(1000n) })).content).toEqual([
      { type: 'text', text: '3' },
    ])

    const cancelling = new AbortController()
    const held = { name: 'act', arguments: { name, hold: true }, _meta: await paying(2000n) }
    await expect(
      call(held, { signal: cancelling.signal, onprogress: () => cancelling.abort() }),
    ).rejects.toThrow()
    await expect.poll(() => script.aborted, { timeout: 20_000 }).toContain(name)
    expect((await node.settle(id)).body.cumulativeAmount).toBe('1000')
    await client.close()
  })
})

test('a routing header that disagrees with the body is refused', async () => {
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'echo' } }
  const code = async (name: string) =>
    (await node.post('/mcp', call, { 'mcp-protocol-version': '2026-07-28', 'mcp-name': name })).body.error
      .code
  expect([await code('wordcount'), await code(`=?base64?${btoa('echo')}?=`)]).toEqual([-32020, 402])
})

test("the conformance suite's scenarios for a tools-only server pass", async () => {
  const hooks = new URL('../../test/conformance-hooks.mjs', import.meta.url)
  const register = `data:text/javascript,import{register}from'node:module';register('${hooks}')`
  const suite = 'node_modules/@modelcontextprotocol/conformance/dist/index.js'
  const args = ['--import', register, suite, 'server', '--url', node.services[1].endpoint, '--suite', 'all']
  const output = await new Promise<string>((resolve) =>
    execFile(process.execPath, args, (_error, stdout) => resolve(stdout)),
  )
  const results = [...output.matchAll(/^[✓✗] ([\w-]+): (\d+) passed, (\d+) failed/gm)]
  const passed = results
    .filter(([, , passes, failures]) => passes !== '0' && failures === '0')
    .map(([, scenario]) => scenario)
  expect(passed.sort(), output).toEqual([
    'dns-rebinding-protection',
    'json-schema-2020-12',
    'ping',
    'server-initialize',
    'server-sse-multiple-streams',
    'tools-call-audio',
    'tools-call-embedded-resource',
    'tools-call-error',
    'tools-call-image',
    'tools-call-mixed-content',
    'tools-call-simple-text',
    'tools-call-with-progress',
    'tools-list',
  ])
})
