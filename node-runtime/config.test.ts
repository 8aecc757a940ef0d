import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { person, startChain, type TestChain } from '../test/chain.ts'
import { startTestNode, type TestNode } from '../test/node.ts'
import { loadNodeConfig } from './config.ts'
import { startNode } from './index.ts'

const folder = mkdtempSync(join(tmpdir(), 'farebox-config-'))
const file = join(folder, 'farebox-node.json')
let chain: TestChain
let listed: TestNode

beforeAll(async () => {
  chain = await startChain()
  listed = await startTestNode(chain)
  await listed.pause()
  writeFileSync(join(folder, 'deployment.json'), JSON.stringify(chain.deployment))
})
afterAll(async () => {
  await listed.stop()
  await chain.stop()
  rmSync(folder, { recursive: true })
})

function load(config: object | string | Buffer, env = {}) {
  writeFileSync(file, typeof config === 'string' || Buffer.isBuffer(config) ? config : JSON.stringify(config))
  return loadNodeConfig(file, env)
}

test('a config and a tool module run a node, with its token kept private', async () => {
  const [runtime, zod] = [new URL('index.ts', import.meta.url).href, import.meta.resolve('zod')]
  writeFileSync(
    join(folder, 'tools.mjs'),
    `import { defineTool } from '${runtime}'
    import * as z from '${zod}'
    const run = ({ text }) => [...text].reverse().join('')
    export default [defineTool({ name: 'reverse', description: '', input: z.object({ text: z.string() }), run })]`,
  )
  const services = [{ id: `${listed.service.id}`, tools: 'tools.mjs' }]
  const config = {
    deployment: 'deployment.json',
    data: 'farebox-node',
    port: 0,
    logLevel: 'silent',
    services,
  }
  const node = await startNode(await load(config, { FAREBOX_HOT_KEY: ` ${listed.hotKey.key.slice(2)}\r\n` }))

  const buyer = await chain.buyer()
  const { id } = await chain.session({ buyer, service: listed.service })
  const endpoint = `${node.url}/mcp`
  const answer = await listed.call(
    'reverse',
    { text: 'ab😀' },
    await chain.voucher(buyer, id, 1000n),
    {},
    { ...listed.service, endpoint },
  )
  expect(answer.result.content[0].text).toBe('😀ba')
  const tokenFile = join(folder, config.data, 'token')
  expect(statSync(tokenFile).mode & 0o777).toBe(0o600)
  const headers = { authorization: `Bearer ${readFileSync(tokenFile, 'utf8').trim()}` }
  expect((await fetch(`${node.url}/metrics`, { headers })).status).toBe(200)
  await node.close()
})

test('a file with a BOM, CRLF, comments and trailing commas reads as a clean one', async () => {
  const text =
    '\uFEFF{\r\n// mine\r\n"services": [{"id": 7, "tools": "demo",},],\r\n"settings": {"creditPerPayer": "$2,50"},}\r\n'
  expect(await load(text)).toMatchObject({ services: [{ id: 7n }], settings: { creditPerPayer: 2_500_000n } })
})

const services = [{ id: 1, tools: 'demo' }]

test.each([
  ['{\n"port": 1\n"host": ""}', /farebox-node.json: line 3 is not JSON: comma expected/],
  [Buffer.from('{}', 'utf16le'), /Save it as UTF-8/],
  [{ services, prot: 1 }, /there is no field "prot". Remove it, or use one of: .*port/],
  [{ services, port: '8546' }, /farebox-node.json: \n {2}port: write it as a number without quotes/],
  [
    { services: [{ id: 1, upstream: 'b', tools: [] }], upstreams: { a: { command: 'a' } } },
    /services\[0\].upstream: there is no "b". Name one of "upstreams": a/,
  ],
  [
    { services, upstreams: { a: { command: 'a', url: 'https://a.test' } } },
    /upstreams.a: give exactly one of/,
  ],
  [
    {
      services: [{ id: 1, upstream: 'a', tools: ['t'] }],
      upstreams: { a: { command: 'a', env: { K: { secret: 'KEY' } } } },
    },
    /upstreams.a.env.K: KEY is not set. Put it in/,
  ],
  [
    {
      services: [{ id: 1, upstream: 'a', tools: ['t'] }],
      upstreams: { a: { command: 'a', env: { K: { secret: 'FAREBOX_HOT_KEY' } } } },
    },
    /is the node's own/,
  ],
  [{ services, version: 2 }, /version: this Farebox reads version 1/],
  [{ services, settings: { creditPerNode: '1,000' } }, /settings.creditPerNode: .*ambiguous/],
  [{ services, settings: { toolTimeoutSeconds: 9999 } }, /less than settleMarginSeconds/],
  [{ services: [{ id: 1, tools: 'absent.mjs' }] }, /services\[0\].tools: .*absent.mjs does not exist/],
  [{ services, deployment: 'deployment.json' }, /no hot key. Set FAREBOX_HOT_KEY/],
])('a mistake in the config is named: %j', async (config, message) => {
  await expect(load(config)).rejects.toThrow(message)
})

describe('a node refuses to start', () => {
  const start = (changes: object) => startNode({ ...listed.options, ...changes })

  test('with a key that settles for nobody, or a service that is not its own', async () => {
    await expect(start({ chain: { ...listed.options.chain, hotKey: person().key } })).rejects.toThrow(
      /not the hot key/,
    )
    const foreign = await chain.service()
    await expect(start({ services: [{ id: foreign.id, tools: [] }] })).rejects.toThrow(/belongs to/)
    await expect(start({ services: [{ id: 99n, tools: [] }] })).rejects.toThrow(/not in the registry/)
  })

  test('on the wrong chain, or with a development key off the local one', async () => {
    const deployment = { ...chain.deployment, chainId: 8453 }
    await expect(start({ chain: { deployment, hotKey: listed.hotKey.key } })).rejects.toThrow(
      /serves chain 31337/,
    )
    await expect(start({ chain: { deployment, hotKey: chain.hotKey.key } })).rejects.toThrow(
      /Development keys/,
    )
  })

  test('on a port in use, and leaves its store free', async () => {
    const port = Number(new URL(chain.deployment.rpc).port)
    await expect(start({ port })).rejects.toThrow(`Port ${port} is in use`)
    await listed.restart()
    await expect(start({ port: 0 })).rejects.toThrow(/is in use by process/)
  })
})
