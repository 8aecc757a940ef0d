import assert from 'node:assert/strict'
import { type Address, encodeFunctionData, hexToBytes, toHex, zeroAddress, zeroHash } from 'viem'
import { migrationsFolder } from '../../cli/stack/package-root.ts'
import type * as Chain from '../../sdk/chain/Chain.ts'
import { abi } from '../../sdk/chain/generated/PaymentManager.ts'
import * as Ratings from '../../sdk/chain/Ratings.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { loadNativeCrypto } from '../../sdk/system/native-crypto.ts'
import { connect, units } from '../../server/database.ts'
import { Follower } from '../../server/indexer/follower.ts'
import { migrate } from '../../server/migrate.ts'
import { startChain, type TestChain } from '../../test/chain.ts'
import { startDatabaseServer } from '../../test/database-server.ts'
import { median, type Suite } from '../report.ts'

const blocks = 60
const perBlock = 50
const sessions = blocks * perBlock

/** Opens, settles and rates real sessions: three events each. anvil sends as anyone, which saves signing. */
async function trade(t: TestChain): Promise<bigint> {
  const [service, buyer] = [await t.service(), await t.buyer()]
  const { usdc, paymentManager } = t.deployment.contracts
  const vouchers = Voucher.scheme(t.domain, await loadNativeCrypto())
  const price = service.pricePerCall
  await Token.allow(t, buyer, paymentManager, 1_000_000_000n)
  await t.test.setAutomine(false)
  for (const { address } of [buyer, t.hotKey]) await t.test.impersonateAccount({ address })
  async function mine(from: Address, gas: number, calls: Chain.Call[]): Promise<void> {
    for (const call of calls) {
      await t.client.request({
        method: 'eth_sendTransaction',
        params: [{ from, gas: toHex(gas), ...call }],
      } as never)
    }
    await t.test.mine({ blocks: 1 })
  }
  const args = [service.id, usdc, 10n * price, price, zeroAddress, zeroHash] as const
  const open = { to: paymentManager, data: encodeFunctionData({ abi, functionName: 'openSession', args }) }
  for (let block = 0; block < blocks; block++) {
    const ids = Array.from({ length: perBlock }, (_, index) => BigInt(block * perBlock + index + 1))
    const signed = ids.map((sessionId) =>
      vouchers.sign({ sessionId, cumulativeAmount: price }, hexToBytes(buyer.key)),
    )
    await mine(
      buyer.address,
      400_000,
      ids.map(() => open),
    )
    await mine(t.hotKey.address, 20_000_000, [Sessions.settleBatchCall(t, signed)])
    await mine(
      buyer.address,
      400_000,
      ids.map((id) => Ratings.rateCall(t, id, 80)),
    )
  }
  return service.id
}

/** How fast an empty index reaches the head of a real chain, into PostgreSQL with its syncs on. */
export const run: Suite = async () => {
  const t = await startChain()
  try {
    const id = await trade(t)
    const rates: number[] = []
    for (let round = 0; round < 3; round++) {
      const server = await startDatabaseServer()
      const db = connect(server.url)
      try {
        await migrate(server.url, migrationsFolder)
        const follower = new Follower(db, t)
        const start = performance.now()
        while (await follower.step());
        rates.push((3 * sessions) / ((performance.now() - start) / 1000))
        const { calls, ratings } = await db.service.findUniqueOrThrow({ where: { id } })
        assert.deepEqual([units(calls), ratings], [BigInt(sessions), sessions])
      } finally {
        await db.$disconnect()
        await server.stop()
      }
    }
    const name = `Indexer catching up on ${(3 * sessions).toLocaleString('en-US')} events`
    return [{ name, value: median(rates), unit: 'events/s', target: { atLeast: 2000 } }]
  } finally {
    await t.stop()
  }
}
