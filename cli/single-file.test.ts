import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport as StdioClientTransportV1 } from '@modelcontextprotocol/sdk/client/stdio.js'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { buildBridge } from '../scripts/build-bridge.ts'
import { packBundle } from '../sdk/bridge/bundle.ts'
import { keyOf } from '../sdk/bridge/pairing.ts'
import * as Budgets from '../sdk/chain/Budgets.ts'
import { type BuyerWorld, startBuyerWorld, textOf } from '../test/bridge.ts'
import { temporaryHome } from '../test/buyer.ts'

// The file is built outside the checkout, where it can find no package to lean on.
const folder = fs.mkdtempSync(join(tmpdir(), 'farebox single file '))
const script = join(folder, 'farebox.mjs')
let world: BuyerWorld
let wordcount: string

beforeAll(async () => {
  ;[world] = await Promise.all([startBuyerWorld(), buildBridge(script)])
  wordcount = `wordcount_s${world.node.service.id}`
})
afterAll(async () => {
  await world.stop()
  fs.rmSync(folder, { recursive: true })
})

function node(home: string, args: string[], input = '') {
  const env = { PATH: process.env.PATH, HOME: home, FAREBOX_HOME: home }
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, args, { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ).stdin?.end(input)
  })
}

const launch = (home: string) => ({
  command: process.execPath,
  args: [script, 'mcp'],
  env: { FAREBOX_HOME: home },
})

describe('the shell commands', () => {
  test('pair, search, call, and show the budget and the sessions', async () => {
    const home = temporaryHome()
    const farebox = (...args: string[]) => node(home, [script, ...args])
    const json = async (...args: string[]) => JSON.parse((await farebox(...args, '--json')).stdout)
    expect(await farebox('budget')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('farebox connect --market'),
    })

    const connected = await farebox(
      'connect',
      '--market',
      world.market.url,
      '--budget',
      '$0,50',
      '--demo',
      '--install',
      'claude-code, cursor',
    )
    expect(connected).toMatchObject({ code: 0, stderr: '' })
    const pairing = join(home, 'pairing.json')
    expect(fs.statSync(pairing).mode & 0o777).toBe(0o600)
    expect(connected.stdout).not.toMatch(/[0-9a-f]{64}/)
    for (const config of ['.claude.json', '.cursor/mcp.json']) {
      const farebox = { ...launch(home), args: [join(home, 'farebox.mjs'), 'mcp'] }
      expect(JSON.parse(fs.readFileSync(join(home, config), 'utf8'))).toEqual({ mcpServers: { farebox } })
    }

    expect(await json('search', 'wordcount')).toMatchObject([{ id: wordcount, price: '1000' }])
    expect(
      await node(home, [join(home, 'farebox.mjs'), 'call', 'wordcount', '-'], '\uFEFF{"text": "a b c"}\r\n'),
    ).toEqual({
      code: 0,
      stdout: '3\n',
      stderr: 'This call cost $0.001; $0.499 is left.\n',
    })
    expect(await json('call', wordcount, '{"text":"a"}')).toMatchObject({
      result: { content: [{ text: '1' }] },
      cost: '1000',
      left: '498000',
    })
    expect(await json('call', wordcount, '{}')).toMatchObject({ error: { code: 'tool-failed', atRisk: '0' } })
    expect(await json('budget')).toMatchObject({ spent: '2000', locked: '123000', free: '375000' })
    expect((await farebox('sessions', '--settle')).stdout).toMatch(
      /^Session .*\n\d+ +\d+ +settled +2 +\$0.002 +\$0.125 +rated \d+\n$/,
    )
  })
})

describe('the bridge', () => {
  test('both official clients, in two processes, make twenty parallel calls on a budget of exactly twenty', async () => {
    const { home, pairing } = await world.paired({ budget: 20_000n })
    const modern = new Client({ name: 'test', version: '2' }, { versionNegotiation: { mode: 'auto' } })
    const older = new ClientV1({ name: 'test', version: '1' })
    await Promise.all([
      modern.connect(new StdioClientTransport(launch(home))),
      older.connect(new StdioClientTransportV1(launch(home))),
    ])
    expect(modern.getNegotiatedProtocolVersion()).toBe('2026-07-28')
    for (const client of [modern, older])
      expect((await client.listTools()).tools.map(({ name }) => name)).toContain(wordcount)
    const call = { name: wordcount, arguments: { text: 'a b c d' } }
    const results = await Promise.all(
      Array.from({ length: 20 }, (_, n) => (n % 2 ? modern.callTool(call) : older.callTool(call))),
    )
    expect(results.map((result) => textOf(result).split('\n')[0])).toEqual(Array(20).fill('4'))
    expect(textOf(await older.callTool(call))).toMatch(/\$0.00 is left of the \$0.02 budget/)
    await Promise.all([modern.close(), older.close()])
    expect(await Budgets.get(world.chain, pairing.account, keyOf(pairing))).toMatchObject({
      spent: 20_000n,
      locked: 0n,
    })
  })

  test("MCP Inspector's command line completes a paid call", async () => {
    const { home } = await world.paired()
    const config = join(home, 'inspector.json')
    fs.writeFileSync(config, JSON.stringify({ mcpServers: { farebox: launch(home) } }))
    const inspector = ['node_modules/.bin/mcp-inspector', '--cli', '--config', config, '--server', 'farebox']
    const { stdout, stderr } = await node(home, [
      ...inspector,
      '--method',
      'tools/call',
      '--tool-name',
      wordcount,
      '--tool-arg',
      'text=a b c d',
    ])
    expect(stdout, stderr).toContain('This call cost $0.001')
    expect(JSON.parse(stdout).content[0].text).toBe('4')
  })

  test('stdout carries only JSON-RPC while a dependency logs, and the sessions are settled on SIGTERM', async () => {
    const { home, pairing } = await world.paired()
    const noisy = `data:text/javascript,const f = fetch; globalThis.fetch = (...a) => (console.log('noise'), process.stdout.write('noise'), f(...a))`
    const child = spawn(process.execPath, ['--import', noisy, script, 'mcp'], { env: launch(home).env })
    const [lines, noise] = [[] as string[], [] as unknown[]]
    createInterface(child.stdout).on('line', (line) => lines.push(line))
    child.stderr.on('data', (chunk) => noise.push(chunk))
    const send = (id: number, method: string, params: object) =>
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\r\n`)
    child.stdin.write('not JSON\n')
    send(1, 'initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'test', version: '1' },
    })
    send(2, 'tools/call', { name: wordcount, arguments: { text: 'a' } })
    await expect.poll(() => lines.length, { timeout: 30_000 }).toBe(2)
    child.kill('SIGTERM')
    expect(await once(child, 'close')).toEqual([0, null])
    expect(lines.map((line) => JSON.parse(line).id)).toEqual([1, 2])
    expect(noise.join()).toContain('noise')
    expect(await Budgets.get(world.chain, pairing.account, keyOf(pairing))).toMatchObject({
      spent: 1000n,
      locked: 0n,
    })
  })

  test("the bundle passes the format's own checks, and on first use answers with the pairing link", async () => {
    const home = temporaryHome()
    const [bundle, unpacked] = [join(home, 'farebox.mcpb'), join(home, 'unpacked')]
    fs.writeFileSync(bundle, packBundle(fs.readFileSync(script), world.market.url))
    expect((await node(home, ['node_modules/.bin/mcpb', 'unpack', bundle, unpacked])).code).toBe(0)
    const manifest = join(unpacked, 'manifest.json')
    expect(await node(home, ['node_modules/.bin/mcpb', 'validate', manifest])).toMatchObject({ code: 0 })
    const { args } = JSON.parse(fs.readFileSync(manifest, 'utf8').replace(/\$\{__dirname\}/, unpacked)).server
      .mcp_config
    const client = new Client({ name: 'test', version: '2' })
    await client.connect(new StdioClientTransport({ ...launch(home), args }))
    expect(textOf(await client.callTool({ name: 'budget' }))).toContain(`${world.market.url}/connect?key=0x`)
    await client.close()
  })
})
