import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { zeroAddress } from 'viem'
import { afterAll, expect, test } from 'vitest'
import * as DevKeys from '../sdk/chain/DevKeys.ts'
import * as Deployment from '../sdk/protocol/Deployment.ts'
import { parseEnvironment } from './environment.ts'

const folder = mkdtempSync(join(tmpdir(), 'farebox-environment-'))
afterAll(() => rmSync(folder, { recursive: true }))

const names = Object.keys(Deployment.schema.shape.contracts.shape)
const contracts = Object.fromEntries(names.map((name) => [name, zeroAddress]))
const deployment = { chainId: 8453, rpc: 'https://public.test', treasury: zeroAddress, contracts }
const good = {
  DATABASE_URL: 'postgresql://farebox:secret@database.test/farebox',
  FAREBOX_DEPLOYMENT: join(folder, 'deployment.json'),
  NEXTAUTH_URL: 'https://market.test',
  NEXTAUTH_SECRET: 's'.repeat(32),
  FAREBOX_ENCRYPTION_KEY: 'e'.repeat(32),
}
writeFileSync(good.FAREBOX_DEPLOYMENT, `\ufeff${JSON.stringify(deployment)}\r\n`)

test('values as people save them read as clean ones', () => {
  const typed = {
    ...good,
    NEXTAUTH_URL: ' https://market.test/\r',
    FAREBOX_RPC: '',
    FAREBOX_FACILITATOR_KEY: ' ',
  }
  expect(parseEnvironment(typed)).toEqual(parseEnvironment(good))
})

test('a private RPC stays out of the public deployment', () => {
  const env = parseEnvironment({ ...good, FAREBOX_RPC: 'https://private.test/key' })
  expect([env.rpc, env.deployment.rpc]).toEqual(['https://private.test/key', 'https://public.test'])
})

test('every wrong variable is named at once, without its value', () => {
  const parse = () => parseEnvironment({ NEXTAUTH_SECRET: 'hunter2', FAREBOX_FACILITATOR_KEY: 'hunter2' })
  expect(parse).toThrow(
    /DATABASE_URL.*FAREBOX_DEPLOYMENT.*NEXTAUTH_URL.*NEXTAUTH_SECRET.*FAREBOX_FACILITATOR_KEY/s,
  )
  expect(parse).not.toThrow(/hunter2/)
})

test('a development key is refused off the local chain', () => {
  const key = DevKeys.key({ chainId: Deployment.localChainId }, 'facilitator')
  expect(() => parseEnvironment({ ...good, FAREBOX_FACILITATOR_KEY: key })).toThrow('Development keys')
})

test("the host's URL is https off the local chain, and its settings are checked", () => {
  const FAREBOX_HOST_URL = 'https://market.test/nodes/'
  expect(parseEnvironment(good).hosting).toBeUndefined()
  expect(parseEnvironment({ ...good, FAREBOX_HOST_URL, FAREBOX_HOST_PORT: ' 9000\r' }).hosting).toMatchObject(
    {
      url: 'https://market.test/nodes',
      port: 9000,
    },
  )
  expect(() => parseEnvironment({ ...good, FAREBOX_HOST_URL: 'http://market.test' })).toThrow(
    'must be an https URL',
  )
  expect(() => parseEnvironment({ ...good, FAREBOX_HOST_URL, FAREBOX_HOST_NODES: 'many' })).toThrow(
    'FAREBOX_HOST_NODES',
  )
})

test.each([
  [{ NEXTAUTH_URL: 'http://market.test' }, 'NEXTAUTH_URL: expected an https URL'],
  [{ NEXTAUTH_URL: 'https://market.test/shop' }, 'NEXTAUTH_URL: expected an origin'],
  [{ FAREBOX_WEB_PORT: '3e3' }, 'FAREBOX_WEB_PORT: expected a port'],
  [{ FAREBOX_FACILITATOR_KEY: '0'.repeat(64) }, 'FAREBOX_FACILITATOR_KEY: expected a private key'],
])('%j is refused', (change, message) => {
  expect(() => parseEnvironment({ ...good, ...change })).toThrow(message)
})

test('a deployment that allows loopback is served on loopback alone', () => {
  const FAREBOX_DEPLOYMENT = join(folder, 'trial.json')
  writeFileSync(FAREBOX_DEPLOYMENT, JSON.stringify({ ...deployment, allowLoopback: true }))
  expect(() => parseEnvironment({ ...good, FAREBOX_DEPLOYMENT })).toThrow('reach into this machine')
  const trial = parseEnvironment({ ...good, FAREBOX_DEPLOYMENT, NEXTAUTH_URL: 'http://localhost:3000' })
  expect([trial, parseEnvironment(good)].map((env) => Deployment.allowsLoopback(env.deployment))).toEqual([
    true,
    false,
  ])
})
