import { encode } from 'next-auth/jwt'
import { concat, encodeDeployData, getCreate2Address, serializeErc6492Signature, zeroHash } from 'viem'
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest'
import { bytecode } from '../../sdk/chain/generated/bytecode/LocalWallet.ts'
import { abi } from '../../sdk/chain/generated/LocalWallet.ts'
import { person } from '../../test/chain.ts'
import { startServer } from '../../test/server.ts'
import { isOwnOrigin } from './origin.ts'
import { signedInUser } from './session.ts'
import { challenge, redeem } from './sign-in.ts'

const server = await startServer()
const { env, chain } = server
const alice = person()
afterAll(server.stop)
afterEach(() => vi.useRealTimers())

const signIn = async (message: string, signer = alice) =>
  redeem(server, message, await signer.signMessage({ message }))

test('a signed challenge signs its address in once, even when it is sent five times at once', async () => {
  const message = challenge(env, alice.address, env.origin)
  const tries = await Promise.allSettled(Array.from({ length: 5 }, () => signIn(message)))
  expect(tries.filter(({ status }) => status === 'fulfilled')).toEqual([
    { status: 'fulfilled', value: alice.address },
  ])
  await expect(signIn(message)).rejects.toThrow('used already')
})

test("someone else's signature is refused, and does not use the challenge up", async () => {
  const message = challenge(env, alice.address, env.origin)
  await expect(signIn(message, person())).rejects.toThrow('does not belong')
  for (const signature of ['', '0x', '0x123', 'undefined', `0x${'ff'.repeat(65)}`]) {
    await expect(redeem(server, message, signature), signature).rejects.toThrow('does not belong')
  }
  expect(await signIn(message)).toBe(alice.address)
})

test.each([
  ['domain', /^market\.example/, 'other.example'],
  ['domain and URI', /market\.example/g, 'other.example'],
  ['chain', 'Chain ID: 31337', 'Chain ID: 1'],
  ['nonce', /Nonce: \w+/, `Nonce: ${'a'.repeat(56)}`],
  ['short nonce', /Nonce: \w+/, 'Nonce: a'],
  ['expiry', /Expiration Time: \d{4}/, 'Expiration Time: 2999'],
  ['date', /Issued At: .*/, 'Issued At: never'],
  ['text', /^[\s\S]*$/, 'hello'],
])('a message with another %s is refused', async (_, pattern, replacement) => {
  await expect(
    signIn(challenge(env, alice.address, env.origin).replace(pattern, replacement)),
  ).rejects.toThrow('not one that this marketplace')
})

test('another site gets no challenge, and one is good for ten minutes', async () => {
  expect(() => challenge(env, alice.address, 'https://other.example')).toThrow('Open it there')
  const message = challenge(env, alice.address, env.origin)
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 10 * 60_000 })
  await expect(signIn(message)).rejects.toThrow('expired')
})

test('a smart wallet signs in', async () => {
  const wallet = await chain.smartWallet()
  expect(await signIn(challenge(env, wallet.address, env.origin), wallet.owner)).toBe(wallet.address)
  await expect(signIn(challenge(env, wallet.address, env.origin))).rejects.toThrow('does not belong')
})

test('a smart wallet that is not deployed yet signs in through ERC-6492', async () => {
  const factory = '0x4e59b44847b379578588920cA78FbF26c0B4956C'
  const code = encodeDeployData({ abi, bytecode, args: [alice.address] })
  const address = getCreate2Address({ from: factory, salt: zeroHash, bytecode: code })
  const message = challenge(env, address, env.origin)
  const signature = serializeErc6492Signature({
    address: factory,
    data: concat([zeroHash, code]),
    signature: await alice.signMessage({ message }),
  })
  expect(await redeem(server, message, signature)).toBe(address)
  expect(await chain.client.getCode({ address })).toBeUndefined()
})

test('an EOA with EIP-7702 code signs in with its own key', async () => {
  const upgraded = person()
  await chain.test.setCode({
    address: upgraded.address,
    bytecode: concat(['0xef0100', env.deployment.contracts.usdc]),
  })
  expect(await signIn(challenge(env, upgraded.address, env.origin), upgraded)).toBe(upgraded.address)
})

test.each([
  ['http://127.0.0.1:3000', 'http://localhost:3000', true],
  ['http://localhost', 'http://127.0.0.1', true],
  ['http://127.0.0.1:3000', 'http://127.0.0.1:3001', false],
  ['https://market.example', 'http://market.example', false],
  ['https://market.example', 'https://localhost', false],
])('to %s, a page at %s is its own: %s', (own, origin, expected) => {
  expect(isOwnOrigin(own, origin)).toBe(expected)
})

describe('the session cookie', () => {
  async function userOf(secret: string, headers: Record<string, string> = {}) {
    const value = await encode({ token: { sub: alice.address }, secret })
    return signedInUser(env, {
      headers: new Headers(headers),
      cookies: new Map([['__Host-farebox.session', { value }]]),
    })
  }

  test("counts from the marketplace's own pages only", async () => {
    expect(await userOf(env.authSecret, { origin: env.origin })).toBe(alice.address)
    expect(await userOf(env.authSecret, { origin: 'https://sub.market.example' })).toBeUndefined()
  })

  test("is nobody's under another secret", async () => {
    expect(await userOf('another secret')).toBeUndefined()
  })
})
