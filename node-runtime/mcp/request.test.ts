import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import { Client } from 'undici'
import { afterAll, expect } from 'vitest'
import { codes } from '../../sdk/protocol/RpcError.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { grant } from '../../test/delegation.ts'
import { editsOf, fuzz, variantsOf } from '../../test/fuzz.ts'
import { createLogger, demoTools, startNode } from '../index.ts'

const endpoint = 'https://example.com/mcp'
const folder = mkdtempSync(join(tmpdir(), 'farebox-fuzz-'))
const faults: string[] = []
const node = await startNode({
  services: [{ id: 1n, endpoint, tools: demoTools }],
  folder,
  token: 'a-token-for-the-tests',
  port: 0,
  settings: { relays: 'none' },
  log: createLogger('error', { write: (line) => faults.push(line) }),
})
const client = new Client(node.url)
afterAll(async () => {
  await client.close()
  await node.close()
  rmSync(folder, { recursive: true })
})

async function expectAnswered(body: string | Uint8Array) {
  const answer = await client.request({ method: 'POST', path: '/mcp', body })
  const text = await answer.body.text()
  expect(faults.splice(0)).toEqual([])
  if (answer.statusCode === 202) return
  const { jsonrpc, result, error } = JSON.parse(text)
  expect([jsonrpc, result === undefined]).toEqual(['2.0', error !== undefined])
  expect(error?.code).not.toBe(codes.internal)
}

const granted = grant()
await fetch(`${node.url}/delegations`, { method: 'POST', body: JSON.stringify(granted.wire) })
const args = { text: 'one two' }
const payment = { sessionId: '12', cumulativeAmount: '3000', signature: '0x1b' }
const meta = {
  [Wire.meta.idempotencyKey]: 'key',
  progressToken: 1,
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
}
const call = (_meta: object) => ({ name: 'echo', arguments: args, payment, _meta })
const requests = [
  { method: 'tools/call', params: call(meta) },
  { method: 'tools/call', params: call(granted.stamp({ server: endpoint, tool: 'echo', arguments: args })) },
  { method: 'initialize', params: { protocolVersion: '2025-06-18' } },
  { method: 'notifications/cancelled', params: { requestId: 1, _meta: meta }, id: null },
].map((request) => ({ jsonrpc: '2.0', id: 1, ...request }))

fuzz(
  'a changed JSON-RPC request gets a result or its own error',
  fc.asyncProperty(fc.oneof(...requests.map(variantsOf)), (request) =>
    expectAnswered(JSON.stringify(request)),
  ),
  { seed: 32600, numRuns: 400 },
)

fuzz(
  'a JSON-RPC request with damaged bytes gets a result or its own error',
  fc.asyncProperty(editsOf([...Buffer.from(JSON.stringify(requests[0]))], fc.nat(255)), (bytes) =>
    expectAnswered(Uint8Array.from(bytes)),
  ),
  { seed: 32700, numRuns: 200 },
)

fuzz(
  'a payment is refused, or has the one spelling',
  fc.property(variantsOf(payment), (sent) => {
    const { data } = Wire.payment.safeParse(sent)
    if (data) expect(Wire.toPayment(data)).toEqual(sent)
  }),
  { seed: 402, numRuns: 1000 },
)
