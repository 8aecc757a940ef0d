import assert from 'node:assert/strict'
import pg from 'pg'
import { encodeFunctionData, hexToBytes } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import { abi } from '../../sdk/chain/generated/AgentAccount.ts'
import * as Ratings from '../../sdk/chain/Ratings.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { loadNativeCrypto } from '../../sdk/system/native-crypto.ts'
import { units } from '../../server/database.ts'
import type { Figure } from '../report.ts'
import { bulkBuyer } from '../sessions.ts'
import { indexed, type Stage } from './stage.ts'

const [rounds, perRound] = [20, 100]
const sessions = rounds * perRound

/** Opens, settles and rates real sessions: three events each. anvil sends as anyone, which saves signing. */
async function trade({ chain }: Stage): Promise<bigint> {
  const hotKey = await chain.buyer({ usdc: 0n, eth: 10n ** 24n })
  const service = await chain.service({ owner: await chain.buyer(), hotKey })
  const buyer = await bulkBuyer(chain, service)
  const account = await Budgets.accountOf(chain, buyer.address)
  const vouchers = Voucher.scheme(chain.domain, await loadNativeCrypto())
  const gas = 10n ** 8n
  for (let round = 0; round < rounds; round++) {
    const ids = (await buyer.open(perRound)).map(({ session }) => session.id)
    const signed = ids.map((sessionId) =>
      vouchers.sign({ sessionId, cumulativeAmount: service.pricePerCall }, hexToBytes(buyer.key)),
    )
    await chain.test.sendUnsignedTransaction({
      from: hotKey.address,
      gas,
      ...Sessions.settleBatchCall(chain, signed),
    })
    await chain.test.mine({ blocks: 1 })
    const ratings = ids.map((id) => {
      const { to, data = '0x' } = Ratings.rateCall(chain, id, 80)
      return { target: to, value: 0n, data }
    })
    const data = encodeFunctionData({ abi, functionName: 'executeBatch', args: [ratings] })
    await chain.test.sendUnsignedTransaction({ from: buyer.address, to: account, gas, data })
    await chain.test.mine({ blocks: 1 })
  }
  return service.id
}

/** Keeps the worker from indexing while sessions are traded and `meanwhile` runs, and then times it to the head. */
export async function timeCatchUp(stage: Stage, meanwhile: () => Promise<void>): Promise<Figure> {
  const { db, env } = stage
  const holder = new pg.Client(env.databaseUrl)
  await holder.connect()
  await holder.query(`SELECT pg_advisory_lock(hashtext('farebox indexer'))`)
  const [id] = await Promise.all([trade(stage), meanwhile()]).finally(() => holder.end())
  const start = performance.now()
  await indexed(stage)
  const seconds = (performance.now() - start) / 1000
  const { calls, ratings } = await db.service.findUniqueOrThrow({ where: { id } })
  assert.deepEqual([units(calls), ratings], [BigInt(sessions), sessions])
  const name = `Indexer catching up on ${(3 * sessions).toLocaleString('en-US')} events`
  return { name, value: (3 * sessions) / seconds, unit: 'events/s', target: { atLeast: 2000 } }
}
