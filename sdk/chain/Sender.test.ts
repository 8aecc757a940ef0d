import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest'
import { type Person, person, startChain, type TestChain } from '../../test/chain.ts'
import * as Chain from './Chain.ts'
import * as Sender from './Sender.ts'

let chain: TestChain
let account: Person
let sender: Sender.Sender
let entries: Map<number, Sender.Entry>
let to: `0x${string}`

function start(options: Partial<Sender.Options> = {}) {
  let last: Promise<unknown> = Promise.resolve()
  const storage: Sender.Storage = {
    update(work) {
      const turn = last.then(() =>
        work({
          entries: [...entries.values()],
          put: async (entry) => void entries.set(entry.nonce, entry),
          remove: async (nonce) => void entries.delete(nonce),
        }),
      )
      last = turn.catch(() => {})
      return turn
    },
  }
  sender = Sender.create({
    client: chain.client,
    chainId: 31337,
    account,
    storage,
    onError() {},
    pollMs: 20,
    ...options,
  })
}

beforeAll(async () => {
  chain = await startChain()
})
beforeEach(async () => {
  ;[account, entries, to] = [await chain.buyer({ usdc: 0n }), new Map(), person().address]
})
afterEach(async () => {
  await sender.stop()
  await chain.test.setAutomine(true)
})
afterAll(() => chain.stop())

const received = () => chain.client.getBalance({ address: to })
const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 20_000 })

test('transactions that leave one key back to back all land, and a repeated key sends nothing', async () => {
  start()
  const keys = ['a', 'b', 'c', 'd', 'a', 'e']
  await Promise.all(keys.map((key) => sender.send({ key, to, value: 1n })))
  for (const key of keys) expect((await sender.wait(key, 20_000)).status).toBe('landed')
  expect(await received()).toBe(5n)
  expect(await sender.outcome('never sent')).toEqual({ status: 'unknown' })
})

test('a transaction that the network lost stays pending, and is sent again after a restart', async () => {
  start()
  await chain.test.setAutomine(false)
  const hash = await sender.send({ key: 'a', to, value: 1n })
  expect(await sender.wait('a', 50)).toEqual({ status: 'pending', hash })
  expect(await sender.isIdle()).toBe(false)
  await sender.stop()
  await chain.test.dropTransaction({ hash })
  await chain.test.setAutomine(true)
  start({ bumpAfterMs: 0 })
  expect((await sender.wait('a', 20_000)).status).toBe('landed')
  expect([await received(), await sender.isIdle()]).toEqual([1n, true])
})

test('fees stop rising for a transaction that is stuck for another reason', async () => {
  start({ bumpAfterMs: 0 })
  await chain.test.setAutomine(false)
  await sender.send({ key: 'a', to, value: 1n })
  await eventually(() => entries.get(0)?.hashes.length).toBeGreaterThan(10)
  for (let rounds = 0; rounds < 8; rounds++) {
    const { signedAt } = entries.get(0) as Sender.Entry
    await eventually(() => entries.get(0)?.signedAt).toBeGreaterThan(signedAt)
  }
  expect(entries.get(0)?.hashes.length).toBeLessThan(14)
  await chain.test.mine({ blocks: 1 })
})

test('a chain that went back past what was final blocks nothing', async () => {
  start({ finalityBlocks: 3 })
  const snapshot = await chain.test.snapshot()
  await sender.send({ key: 'final', to, value: 1n })
  await eventually(async () => {
    await chain.test.mine({ blocks: 1 })
    return entries.size
  }).toBe(0)
  await sender.send({ key: 'recent', to, value: 10n })
  await eventually(() => entries.get(1)?.usedAt).toBeDefined()
  await chain.test.revert({ id: snapshot })
  await eventually(received).toBe(10n)
})

test('a transaction whose nonce another use of the key took is unknown, not pending for ever', async () => {
  start()
  await chain.test.setAutomine(false)
  await chain.test.dropTransaction({ hash: await sender.send({ key: 'a', to, value: 1n }) })
  await chain.test.setAutomine(true)
  await Chain.send(chain, account, { to, value: 5n })
  await eventually(async () => {
    await chain.test.mine({ blocks: 1 })
    return (await sender.outcome('a')).status
  }).toBe('unknown')
})

test('a key with no gas queues nothing, and says what to do', async () => {
  account = person()
  start()
  await expect(sender.send({ key: 'a', to, gas: 21_000n })).rejects.toThrow(/0 ETH.*Send it some/)
  expect(entries.size).toBe(0)
})
