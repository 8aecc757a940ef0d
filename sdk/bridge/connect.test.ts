import { afterAll, expect, test } from 'vitest'
import { startBuyerWorld } from '../../test/bridge.ts'
import { quick, temporaryHome } from '../../test/buyer.ts'
import { type Person, person } from '../../test/chain.ts'
import { createClient } from '../client/client.ts'
import { memoryJournal } from '../client/journal.ts'
import { walletFunder } from '../client/wallet-funder.ts'
import { portable } from '../protocol/Crypto.ts'
import * as Link from '../protocol/Pairing.ts'
import { connect } from './connect.ts'
import { keyOf } from './pairing.ts'

const world = await startBuyerWorld()
afterAll(world.stop)
const { chain, market, node, facilitator } = world

test('a stranger who grants the key first gets no pairing from an agent that names its owner', async () => {
  const [home, owner, stranger] = [temporaryHome(), await chain.buyer(), await chain.buyer()]
  const accounts = new Map<Person, string>()
  const pair = (named?: Person) =>
    connect({
      home,
      market: market.url,
      owner: named?.address,
      limits: {},
      demo: false,
      say() {},
      async ask(link) {
        const key = { ...person(), address: Link.parse(new URL(link).searchParams).key }
        for (const each of [stranger, owner])
          accounts.set(each, (await chain.budget({ owner: each, key })).account)
      },
    })
  const taken = await pair()
  expect(taken.account).toBe(accounts.get(stranger))
  const mended = await pair(owner)
  expect(mended.account).toBe(accounts.get(owner))
  expect(keyOf(mended)).not.toBe(keyOf(taken))
})

test('a market on this machine keeps its key under another of its names', async () => {
  const { home, pairing } = await world.paired()
  const renamed = market.url.replace('127.0.0.1', 'localhost')
  const again = await connect({ home, market: renamed, limits: {}, demo: true, say() {}, async ask() {} })
  expect(again).toMatchObject({ ...pairing, market: renamed })
})

test('a wallet whose EIP-7702 code has no ERC-1271 opens on its own gas, if it has any', async () => {
  const { deployment } = chain
  async function call(eth: bigint) {
    const wallet = await chain.buyer({ eth })
    await chain.test.setCode({
      address: wallet.address,
      bytecode: `0xef0100${deployment.contracts.reputation.slice(2)}`,
    })
    const funder = walletFunder({ deployment, wallet, signerKey: person().key, facilitator: facilitator.url })
    const client = createClient({
      deployment,
      funder,
      journal: memoryJournal(),
      fetch,
      crypto: portable,
      timing: quick,
    })
    return client.call(node.service.id, 'echo', { text: 'a' }).finally(client.stop)
  }
  expect((await call(10n ** 18n)).cost).toBe(1000n)
  await expect(call(0n)).rejects.toThrow('must support ERC-1271, or pay its own gas')
})
