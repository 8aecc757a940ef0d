import { randomUUID } from 'node:crypto'
import { fileURLToPath } from 'node:url'
import {
  createMcpHandler,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server'
import { expect, onTestFinished, test, vi } from 'vitest'
import { isRunning } from '../../test/upstreams/is-running.ts'
import { commandUpstream, createLogger, mcpUpstream, type Upstream } from '../index.ts'

const log = createLogger('silent')
const script = fileURLToPath(new URL('../../test/upstreams/fragile-server.mjs', import.meta.url))
const patient = { timeout: 20_000 }

async function use(upstream: Upstream) {
  onTestFinished(() => upstream.close())
  await upstream.ready
  const call = async (name: string, args = {}, context = {}) =>
    upstream
      .only([name])()[0]
      .call(args, { signal: new AbortController().signal, progress() {}, ...context })
  return { upstream, call, status: async () => JSON.parse((await call('status')).content[0].text as string) }
}

const fragile = () =>
  use(
    commandUpstream({
      command: process.execPath,
      args: [script],
      env: { API_KEY: 'sk-12345678', MODE: 'production' },
      log,
    }),
  )

test('a command gets only its own environment, and its secrets reach no buyer', async () => {
  vi.stubEnv('FAREBOX_HOT_KEY', 'hot')
  onTestFinished(() => void vi.unstubAllEnvs())
  const { upstream, call, status } = await fragile()
  const { env } = await status()
  expect(env).toMatchObject({ API_KEY: '[redacted]', MODE: 'production' })
  expect(env).not.toHaveProperty('FAREBOX_HOT_KEY')
  await expect(call('leak')).rejects.toThrow('[redacted] is not valid')
  expect(upstream.notes).toEqual(["broken has a definition that can't be read."])
  const word = `${'a'.repeat(64)}!`
  expect((await call('word', { word })).structuredContent).toEqual({ word })
})

test('a command that crashes is restarted, and nothing that it started is left', async () => {
  const { upstream, call, status } = await fragile()
  const first = await status()
  await expect(call('crash')).rejects.toThrow()
  const second = await vi.waitFor(status, patient)
  expect(second.pid).not.toBe(first.pid)
  await upstream.close()
  await expect.poll(() => [first.helper, second.pid, second.helper].filter(isRunning), patient).toEqual([])
})

test('progress and cancellation pass through, and a changed list is followed within what was priced', async () => {
  const { upstream, call, status } = await fragile()
  const buyer = new AbortController()
  await expect(call('hold', {}, { signal: buyer.signal, progress: () => buyer.abort() })).rejects.toThrow()
  expect((await status()).cancelled).toBe(1)
  const sold = upstream.only(['old', 'priced'])
  await call('swap')
  await expect.poll(() => sold().map(({ definition }) => definition.name), patient).toEqual(['priced'])
})

test('a command that cannot start says why, and is tried again after longer and longer pauses', async () => {
  const pauses: number[] = []
  const log = createLogger('warn', { write: (line) => pauses.push(JSON.parse(line).pauseMs) })
  await expect(use(commandUpstream({ command: 'farebox-no-such-command', log }))).rejects.toThrow(
    /was not found/,
  )
  await expect.poll(() => pauses.slice(0, 3), patient).toEqual([250, 500, 1000])
  const args = ['-e', 'console.error("set TOKEN first"); process.exit(2)']
  await expect(use(commandUpstream({ command: process.execPath, args, log }))).rejects.toThrow(
    /code 2. It said: set TOKEN first/,
  )
})

function greeter(): McpServer {
  const server = new McpServer({ name: 'greeter', version: '1' })
  server.registerTool('greet', {}, () => ({ content: [{ type: 'text', text: 'hello' }] }))
  return server
}

test('a stateless remote server gets its headers', async () => {
  const handler = createMcpHandler(greeter)
  const revisions = new Set()
  const fetch: typeof globalThis.fetch = async (url, init) => {
    const request = new Request(url, init)
    revisions.add(request.headers.get('mcp-protocol-version'))
    return request.headers.get('authorization') === 'Bearer open-sesame'
      ? handler.fetch(request)
      : new Response('', { status: 401 })
  }
  const options = { url: 'https://remote.test/mcp', fetch, log }
  const { call } = await use(mcpUpstream({ ...options, headers: { Authorization: 'Bearer open-sesame' } }))
  const result = await call('greet')
  expect(result.content).toEqual([{ type: 'text', text: 'hello' }])
  expect(result).not.toHaveProperty('resultType')
  expect([...revisions]).toEqual(['2026-07-28'])
  await expect(use(mcpUpstream(options))).rejects.toThrow(/refused access \(HTTP 401\)/)
})

test('a remote server with sessions may restart between calls, or hang up during one', async () => {
  async function boot() {
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID })
    await greeter().connect(transport)
    return (request: Request) => transport.handleRequest(request)
  }
  let serve = await boot()
  const fetch: typeof globalThis.fetch = (url, init) => serve(new Request(url, init))
  const { call } = await use(mcpUpstream({ url: 'https://remote.test/mcp', fetch, log }))
  serve = await boot()
  expect((await call('greet')).content[0].text).toBe('hello')
  serve = async () => new Response('', { headers: { 'content-type': 'text/event-stream' } })
  await expect(call('greet')).rejects.toThrow(/hung up/)
})
