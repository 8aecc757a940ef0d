import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import {
  CallToolRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js'
import getPort from 'get-port'
import { expect, it, onTestFinished } from 'vitest'
import { createLogger, startNode } from '../../node-runtime/index.ts'
import {
  Audit,
  BitcoinKey,
  createAuthority,
  createStamper,
  invokeWithStamp,
  JsonStream,
  McpScope,
  memoryTables,
  Refusal,
  tableAuthorityStore,
} from '../../sdk/index.ts'
import { auditFolderIn, readAuditLog, toJsonLines } from '../../sdk/system/audit-log.ts'
import { observedTools, temporaryHome } from '../../test/buyer.ts'
import { crypto, grant, newKey } from '../../test/delegation.ts'

const principal = newKey()

/** Somebody else's server: the official SDK, with `admit` in its handler. It can forget its delegations. */
async function startThirdParty() {
  const open = () => createAuthority({ crypto, store: tableAuthorityStore(memoryTables()), relays: 'none' })
  const state = { authority: open(), runs: 0, bearers: new Set<unknown>(), forget: () => {} }
  state.forget = () => {
    state.authority.close()
    state.authority = open()
  }
  const http = createServer(async (request, response) => {
    if (request.url === '/delegations') {
      await state.authority.register(await json(request))
      return response.end('{}')
    }
    state.bearers.add(request.headers.authorization)
    const mcp = new Server(
      { name: 'third party', version: '1' },
      { capabilities: { tools: {}, prompts: {} } },
    )
    mcp.setRequestHandler(ListPromptsRequestSchema, () => ({ prompts: [{ name: 'greet' }] }))
    mcp.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: ['search', 'delete'].map((name) => ({ name, inputSchema: { type: 'object' } })),
    }))
    mcp.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
      await state.authority.admit({
        server,
        tool: params.name,
        arguments: params.arguments,
        meta: params._meta,
        principals: [principal.address],
      })
      state.runs++
      return { content: [{ type: 'text', text: JSON.stringify(params.arguments) }] }
    })
    const transport = new StreamableHTTPServerTransport({})
    await mcp.connect(transport)
    await transport.handleRequest(request, response)
  }).listen(0, '127.0.0.1')
  await once(http, 'listening')
  const server = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`
  onTestFinished(() => {
    state.authority.close()
    http.close().closeAllConnections()
  })
  return Object.assign(state, { server })
}

async function startWrap(server: string, tools: string[], options?: ConstructorParameters<typeof Client>[1]) {
  const home = temporaryHome()
  const key = BitcoinKey.generate(crypto)
  const granted = grant({
    principal,
    agent: BitcoinKey.parse(crypto, key),
    scopes: tools.map((tool) => McpScope.grant({ server, tool })),
  })
  writeFileSync(join(home, 'key'), key)
  writeFileSync(join(home, 'delegation'), JSON.stringify(granted.wire.delegation))
  const args = [
    'bin/farebox.js',
    'wrap',
    server,
    '--key',
    join(home, 'key'),
    '--delegation',
    join(home, 'delegation'),
  ]
  const client = new Client({ name: 'off the shelf', version: '1' }, options)
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      env: { FAREBOX_HOME: home, FAREBOX_WRAP_TOKEN: 'secret' },
    }),
  )
  onTestFinished(() => client.close())
  return { client, granted, home }
}

it('lets an off-the-shelf client call a server that demands actions, within the grant', async () => {
  const remote = await startThirdParty()
  const { client, granted, home } = await startWrap(remote.server, ['search'])
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['search'])
  expect((await client.listPrompts()).prompts).toEqual([{ name: 'greet' }])

  const search = (given: unknown) =>
    client.callTool({ name: 'search', arguments: given as Record<string, unknown> })
  const results = await Promise.all([search({ q: 1 }), search({ q: 1 }), search('{"q":1}')])
  expect(results.map(({ content }) => content)).toEqual(Array(3).fill([{ type: 'text', text: '{"q":1}' }]))
  await expect(client.callTool({ name: 'delete' })).rejects.toMatchObject({
    code: 403,
    data: { code: 'E_SCOPE_DENIED' },
  })
  await remote.authority.revoke(granted.revoke())
  await expect(search({})).rejects.toMatchObject({ code: 403, data: { code: 'E_REVOKED' } })
  expect([remote.runs, [...remote.bearers]]).toEqual([3, ['Bearer secret']])

  await client.close()
  const log = JsonStream.objects(toJsonLines(readAuditLog(auditFolderIn(home))))
  expect(await Audit.verify(log, { crypto, revocations: async () => ({ found: [] }) })).toMatchObject({
    ok: true,
    actions: 3,
    contentChecked: 3,
    refusals: 2,
  })
})

it("passes progress and cancellation through to a node, in MCP's stateless revision", async () => {
  const port = await getPort({ host: '127.0.0.1' })
  const endpoint = `http://127.0.0.1:${port}/mcp`
  const { tools, aborted } = observedTools()
  const services = [{ id: 1n, tools, endpoint, principals: [principal.address] }]
  const node = await startNode({
    port,
    services,
    folder: temporaryHome(),
    token: 'a-token-for-the-tests',
    settings: { relays: 'none' },
    log: createLogger('silent'),
  })
  onTestFinished(node.close)
  const { client } = await startWrap(endpoint, ['echo', 'hold'], {
    versionNegotiation: { mode: { pin: '2026-07-28' } },
  })
  expect((await client.callTool({ name: 'echo', arguments: { text: 'hi' } })).content).toEqual([
    { type: 'text', text: 'hi' },
  ])
  const stop = new AbortController()
  await expect(
    client.callTool(
      { name: 'hold', arguments: { label: 'a' } },
      { signal: stop.signal, onprogress: () => stop.abort() },
    ),
  ).rejects.toThrow()
  await expect.poll(() => aborted.has('a'), { timeout: 20_000 }).toBe(true)
})

it('stamps through any MCP client: from two processes at once, and after the server has forgotten the grant', async () => {
  const remote = await startThirdParty()
  const { wire, agent } = grant({ principal, agent: newKey('p2tr') })
  const client = new Client({ name: 'own code', version: '1' })
  await client.connect(new StreamableHTTPClientTransport(new URL(remote.server)))
  onTestFinished(() => client.close())
  const stampers = [0, 1].map(() => createStamper({ chain: wire, signer: agent, crypto, fetch }))
  const call = (index: number) =>
    invokeWithStamp(client, stampers[index % 2], { server: remote.server, tool: 'search' })
  await Promise.all(Array.from({ length: 12 }, (_, index) => call(index)))
  remote.forget()
  await call(0)
  expect(remote.runs).toBe(13)
  expect(() => createStamper({ chain: wire, signer: newKey(), crypto, fetch })).toThrow(Refusal)
})
