import pMap from 'p-map'
import { type Address, type Hex, TransactionReceiptNotFoundError } from 'viem'
import type { Chain } from '../../../sdk/chain/Chain.ts'
import type { Resources } from '../../context.ts'
import { units } from '../../database.ts'

export interface Gas {
  /** In wei. While `isGasComplete` is false, more receipts remain to be read. */
  gas: bigint
  isGasComplete: boolean
}

interface Sent {
  block: bigint
  txHash: Hex
}

const receiptsAtOnce = 200

/** What an operator's settlements and x402 collections have cost. Each view counts on from the one before. */
export async function gasOf({ db, chain }: Resources, operator: Address): Promise<Gas> {
  const checkpoint = await db.checkpoint.findFirst({ orderBy: { number: 'desc' } })
  const counted = await db.gasTotal.findFirst({ where: { operator }, orderBy: { block: 'desc' } })
  const [after, upTo] = [counted?.block ?? -1n, checkpoint?.number ?? -1n]
  const unread = await db.$queryRaw<Sent[]>`
    (SELECT DISTINCT "closedBlock" AS block, "closedTx" AS "txHash" FROM "Session"
      WHERE operator = ${operator} AND "closedBlock" > ${after} AND "closedBlock" <= ${upTo} AND status = 'settled'
      ORDER BY block FETCH FIRST (${receiptsAtOnce}::int) ROWS WITH TIES)
    UNION
    (SELECT DISTINCT block, "txHash" FROM "TillPayment"
      WHERE operator = ${operator} AND block > ${after} AND block <= ${upTo} AND "serviceId" IS NOT NULL
      ORDER BY block FETCH FIRST (${receiptsAtOnce}::int) ROWS WITH TIES)
    ORDER BY block FETCH FIRST (${receiptsAtOnce}::int) ROWS WITH TIES`

  const costs = await pMap(unread, async (sent) => ({ ...sent, wei: await costOf(chain, sent) }), {
    concurrency: 50,
  })
  const gap = costs.find(({ wei }) => wei === undefined)
  const read = costs.filter(({ block }) => !gap || block < gap.block)
  const gas = read.reduce((sum, { wei = 0n }) => sum + wei, units(counted?.wei ?? null))
  const last = read.at(-1)
  if (last) {
    // A rewind removes checkpoints and then totals. So it either sees this total, or this finds no checkpoint.
    await db.$executeRaw`
      INSERT INTO "GasTotal" (operator, block, wei) SELECT ${operator}, ${last.block}, ${`${gas}`}::numeric
      FROM "Checkpoint" WHERE number = ${upTo} AND hash = ${checkpoint?.hash} FOR SHARE ON CONFLICT DO NOTHING`
  }
  return { gas, isGasComplete: !gap && unread.length < receiptsAtOnce }
}

/** Undefined when the chain doesn't have the transaction where the index does. */
async function costOf({ client }: Chain, { block, txHash }: Sent): Promise<bigint | undefined> {
  const receipt = await client.getTransactionReceipt({ hash: txHash }).catch((error: unknown) => {
    if (!(error instanceof TransactionReceiptNotFoundError)) throw error
  })
  if (receipt?.blockNumber !== block) return undefined
  // A rollup adds the cost of its data on the parent chain.
  const { l1Fee } = receipt as { l1Fee?: Hex | null }
  return receipt.gasUsed * receipt.effectiveGasPrice + BigInt(l1Fee ?? 0)
}
