import { custom, toHex } from 'viem'
import { expect, test, vi } from 'vitest'
import * as Chain from '../../sdk/chain/Chain.ts'
import { settingsSchema } from '../settings.ts'
import { ChainClock } from './clock.ts'
import { Follower } from './follower.ts'

const address = `0x${'11'.repeat(20)}` as const

test("a lagging machine's head is waited out, and a chain that went far back is doubted", async () => {
  let head = 100
  const hashOf = (number: number) => toHex(number, { size: 32 })
  async function request({ method, params: [tag] }) {
    if (method === 'eth_getLogs') return []
    const number = tag === 'latest' ? head : Number(tag)
    return { number: toHex(number), hash: hashOf(number), parentHash: hashOf(number - 1), timestamp: '0x1' }
  }
  const deployment = {
    chainId: 8453,
    rpc: '',
    contracts: { paymentManager: address, serviceRegistry: address },
  }
  const follower = new Follower({
    chain: Chain.connect(deployment, custom({ request })),
    store: { readCursor: async () => undefined, writeCursor: async () => {} },
    clock: new ChainClock(),
    operator: address,
    settings: settingsSchema.parse({}),
  })
  const listener = { sessionsOpened() {}, sessionsClosed() {}, listingsChanged() {}, doubt: vi.fn() }
  await follower.start()

  for (head of [98, 101, 100, 103]) await follower.catchUp(listener)
  expect([follower.followed, listener.doubt.mock.calls]).toEqual([103, []])
  head = 80
  await follower.catchUp(listener)
  expect([follower.followed, listener.doubt.mock.calls]).toEqual([80, [[16]]])
})
