import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import getPort from 'get-port'
import { privateKeyToAccount } from 'viem/accounts'
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { loadNodeConfig } from '../../node-runtime/config.ts'
import { createLogger, startNode } from '../../node-runtime/index.ts'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { listTools } from '../../sdk/client/rpc.ts'
import { type BuyerWorld, startBridge, startBuyerWorld } from '../../test/bridge.ts'
import { temporaryHome } from '../../test/buyer.ts'
import { person, startChain } from '../../test/chain.ts'
import { commandLine } from '../../test/command.ts'
import { startMarket } from '../../test/market.ts'
import { libraryFile, libraryKey, startLibrary } from '../../test/upstreams/library.ts'
import { registerSell } from '../commands/sell.ts'
import type { Questions } from '../questions.ts'
import { sell as sellAsking } from './sell.ts'

vi.mock('node:dns/promises', () => ({ lookup: async () => [{ address: '93.184.215.14', family: 4 }] }))

const server = (name: string) => resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`)
let world: BuyerWorld
beforeAll(async () => {
  world = await startBuyerWorld()
})
afterAll(() => world.stop())
afterEach(() => void vi.unstubAllEnvs())

async function newSeller(market = world.market.url) {
  const home = temporaryHome()
  vi.stubEnv('FAREBOX_HOME', home)
  const [path, port] = [join(home, 'farebox-node.json'), await getPort({ host: '127.0.0.1' })]
  const config = () => JSON.parse(readFileSync(path, 'utf8'))
  const listings = () => Promise.all(config().services.map(({ id }) => Services.get(world.chain, BigInt(id))))
  return {
    home,
    path,
    port,
    config,
    listings,
    sell: (...args: string[]) =>
      commandLine(registerSell)(
        'sell',
        '--market',
        market,
        '-c',
        path,
        '--port',
        `${port}`,
        '--no-start',
        ...args,
      ),
    /** Runs the config's node, and gives a buyer whose calls go through the bridge. */
    async open() {
      const options = await loadNodeConfig(path, {})
      const node = await startNode({ ...options, log: createLogger('silent') })
      onTestFinished(async () => {
        await node.close()
        await Promise.all(options.upstreams.map((upstream) => upstream.close()))
      })
      const services = await listings()
      for (const service of services)
        world.market.list(service, await listTools(fetch, service.endpoint, 10_000))
      const { mcp } = await startBridge({ home: (await world.paired()).home })
      const buy = (tool: string, args = {}, options = {}, at = 0) =>
        mcp.callTool(
          { name: 'call_tool', arguments: { name: `${tool}_s${services[at].id}`, arguments: args } },
          options,
        )
      return { node, buy }
    },
  }
}

test('server-everything is sold at two prices, and images, structured content and progress pass through', async () => {
  const seller = await newSeller()
  const { code, text } = await seller.sell(
    '--price',
    '$0,002',
    '--price',
    'get-sum=0.01',
    '--',
    process.execPath,
    server('everything'),
  )
  expect(text).toMatch(/Rehearsed [\s\S]*Listed: http.*\/services\/\d+[\s\S]*farebox node --config/)
  expect(code).toBe(0)
  for (const name of ['hot-key', 'owner-key'])
    expect(statSync(join(seller.config().data, name)).mode & 0o777).toBe(0o600)

  const { node, buy } = await seller.open()
  expect(JSON.stringify(await buy('get-sum', { a: 2, b: 3 }, {}, 1))).toContain('is 5')
  expect((await buy('get-sum', { a: 2, b: 3 })).isError).toBe(true)
  expect((await buy('echo', { message: 7 })).isError).toBe(true)
  expect((await buy('get-tiny-image')).content).toContainEqual(expect.objectContaining({ type: 'image' }))
  expect((await buy('get-structured-content', { location: 'Chicago' })).structuredContent).toHaveProperty(
    'temperature',
  )
  const onprogress = vi.fn()
  await buy('trigger-long-running-operation', { duration: 0.3, steps: 3 }, { onprogress })
  expect(onprogress).toHaveBeenCalled()
  expect(await node.settleAll()).toMatchObject({ settled: 2, amount: 16_000n, unsettled: [] })
})

test('server-memory is sold from an mcpServers file, and running again changes only what changed', async () => {
  const seller = await newSeller()
  const [file, memory] = [join(seller.home, 'claude.json'), join(seller.home, 'memory.jsonl')]
  const env = { MEMORY_FILE_PATH: `\${FAREBOX_HOME}/memory.jsonl`, API_TOKEN: 'tok-$ecret-1' }
  const mcpServers = {
    other: { command: 'absent' },
    memory: { command: process.execPath, args: [server('memory')], env },
  }
  writeFileSync(file, `\uFEFF// mine\r\n${JSON.stringify({ mcpServers })}`)
  expect((await seller.sell(file, '--price', '1')).text).toMatch(/--server. It has: other, memory/)
  expect((await seller.sell(file, '--server', 'memory', '--price', '0.002')).code).toBe(0)
  expect(existsSync(memory)).toBe(false)
  const [[first], written] = [await seller.listings(), readFileSync(seller.path, 'utf8')]
  expect(written).not.toContain(env.API_TOKEN)

  const sent = () => world.chain.client.getTransactionCount({ address: first.operator })
  const before = await sent()
  await seller.sell(file, '--server', 'memory', '--price', '0.002')
  expect(await sent()).toBe(before)
  await seller.sell('--price', '0.003')
  expect([await sent(), readFileSync(seller.path, 'utf8')]).toEqual([before + 1, written])
  expect(await Services.ofOperator(world.chain, first.operator)).toEqual([{ ...first, pricePerCall: 3000n }])

  const { node, buy } = await seller.open()
  await buy('create_entities', { entities: [{ name: 'Ada', entityType: 'person', observations: [] }] })
  expect(JSON.stringify(await buy('read_graph'))).toContain('Ada')
  expect(readFileSync(memory, 'utf8')).toContain('Ada')
  expect((await node.settleAll()).amount).toBe(6000n)
})

test('a REST API is sold, and only its successes cost anything', async () => {
  const [seller, library] = await Promise.all([newSeller(), startLibrary()])
  onTestFinished(library.stop)
  const args = [libraryFile, '--base-url', `${library.url}/v1`, '--credential', 'KEY', '--price', '0.001']
  const count = await Services.count(world.chain)
  vi.stubEnv('KEY', 'a-wrong-key')
  expect((await seller.sell(...args)).text).toMatch(
    /rehearsal of listBooks failed: .*HTTP 401[\s\S]*Nothing was spent/,
  )
  expect(await Services.count(world.chain)).toBe(count)
  vi.stubEnv('KEY', `${libraryKey}\r\n`)
  const { text } = await seller.sell(...args)
  expect(text + readFileSync(seller.path, 'utf8')).not.toContain('8f3a77')
  expect(library.requests.map(({ method }) => method)).toEqual(['GET', 'GET'])

  const { node, buy } = await seller.open()
  expect((await buy('getBook', { id: 'ulysses' })).structuredContent).toHaveProperty(
    'title',
    'Trial and error',
  )
  expect((await buy('addBook', { body: { title: 'Emma' } })).structuredContent).toHaveProperty(
    'body',
    '{"title":"Emma"}',
  )
  for (const id of ['404', '500']) expect((await buy('getBook', { id })).isError).toBe(true)
  library.stop()
  expect((await buy('listBooks')).isError).toBe(true)
  expect(await node.settleAll()).toMatchObject({ settled: 1, amount: 2000n })
})

test('answers stand in for flags; a price that is dropped pauses its listing, and a later one reuses it', async () => {
  const [seller, library] = await Promise.all([newSeller(), startLibrary()])
  onTestFinished(library.stop)
  vi.stubEnv('KEY', libraryKey)
  const answers = [`${library.url}/openapi.yaml`, ['addBook', 'lend'], 1000n, true, ['lend'], 5000n]
  const ask = new Proxy({}, { get: () => async () => answers.shift() }) as Questions
  const flags = {
    market: world.market.url,
    config: seller.path,
    port: seller.port,
    data: seller.home,
    credential: ['KEY'],
  }
  const quiet = vi.spyOn(console, 'log').mockImplementation(() => {})
  await sellAsking([], flags, { env: process.env, ask }).finally(() => quiet.mockRestore())
  expect(library.requests).toEqual([])
  const state = async () =>
    (await seller.listings()).map(({ pricePerCall, active }) => `${pricePerCall} ${active}`)
  expect(await state()).toEqual(['1000 true', '5000 true'])
  await seller.sell('--price', '0.001')
  expect(await state()).toEqual(['1000 true', '5000 false'])
  await seller.sell('--price', 'lend=0.007')
  expect(await state()).toEqual(['1000 true', '7000 true'])
  expect(seller.config().services.map(({ tools }) => tools)).toEqual([['addBook'], ['lend']])
})

test('on a real chain it says all that is missing before it spends anything', async () => {
  const chain = await startChain()
  onTestFinished(chain.stop)
  const [owner, hotKey] = [person(), person()]
  await chain.mint(owner.address, 4_000_000n)
  await chain.test.request({ method: 'anvil_setChainId', params: [8453] } as never)
  const market = await startMarket({ ...chain.deployment, chainId: 8453 }, world.facilitator.url)
  onTestFinished(market.stop)
  const seller = await newSeller(market.url)
  const sell = (...args: string[]) =>
    seller.sell(
      '--price',
      '0.01',
      '--no-rehearse',
      '--base-url',
      'https://api.test',
      '--credential',
      'FAREBOX_HOME',
      libraryFile,
      ...args,
    )
  expect((await sell()).text).toMatch(/FAREBOX_OWNER_KEY/)
  expect((await sell('--owner-key-file', owner.key)).text).not.toContain(owner.key)
  vi.stubEnv('FAREBOX_OWNER_KEY', owner.key)
  vi.stubEnv('FAREBOX_HOT_KEY', hotKey.key)
  const { text } = await sell('--endpoint', 'http://tools.test')
  expect(text).toMatch(
    /Nothing was spent[\s\S]*not an https URL[\s\S]*Stake: send \$6.00[\s\S]*ETH to the owner[\s\S]*ETH to the hot key/,
  )
  expect(text).toContain(privateKeyToAccount(hotKey.key).address)

  const real = Chain.connect({ ...chain.deployment, chainId: 8453 })
  await Chain.send(real, chain.deployer, Token.mintCall(real, owner.address, 6_000_000n))
  for (const { address } of [owner, hotKey]) await chain.test.setBalance({ address, value: 10n ** 18n })
  expect((await sell('--endpoint', 'tools.test/')).text).toMatch(/Staked \$10.00/)
  expect(await Services.ofOperator(chain, owner.address)).toMatchObject([
    { endpoint: 'https://tools.test/s/1/mcp' },
  ])
})
