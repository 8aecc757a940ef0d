import pMap from 'p-map'
import { type Address, type Hex, TransactionReceiptNotFoundError } from 'viem'
import type { Resources } from '../../context.ts'
import { units } from '../../database.ts'

export interface Earnings {
  /** All that buyers have paid, by session or through x402. */
  gross: bigint
  protocolFees: bigint
  delegatorFees: bigint
  /** What went to the operator's wallet. */
  net: bigint
  /** In wei. While `isGasComplete` is false, more receipts remain to be read. */
  gas: bigint
  isGasComplete: boolean
}

const receiptsAtOnce = 200
const reorgBlocks = 64n

/** Reads the receipts that are not in the ledger yet, and answers whether that was all of them. */
async function chargeGas({ db, chain }: Resources, operator: Address): Promise<boolean> {
  const { _max } = await db.gasCharge.aggregate({ where: { operator }, _max: { block: true } })
  const from = (_max.block ?? 0n) - reorgBlocks
  const unread = await db.$queryRaw<{ txHash: Hex; block: bigint }[]>`
    WITH sent AS NOT MATERIALIZED (
      SELECT "closedTx" AS "txHash", "closedBlock" AS block FROM "Session"
      WHERE operator = ${operator} AND "closedBlock" >= ${from} AND status = 'settled'
      UNION
      SELECT "txHash", block FROM "TillPayment"
      WHERE operator = ${operator} AND block >= ${from} AND "serviceId" IS NOT NULL
    ), undone AS (
      DELETE FROM "GasCharge"
      WHERE operator = ${operator} AND block >= ${from} AND "txHash" NOT IN (SELECT "txHash" FROM sent)
    )
    SELECT * FROM sent s
    WHERE NOT EXISTS (SELECT FROM "GasCharge" g WHERE g.operator = ${operator} AND g."txHash" = s."txHash")
    ORDER BY block LIMIT ${receiptsAtOnce}`

  async function read({ txHash, block }: (typeof unread)[number]) {
    const receipt = await chain.client.getTransactionReceipt({ hash: txHash }).catch((error: unknown) => {
      if (!(error instanceof TransactionReceiptNotFoundError)) throw error
    })
    if (!receipt) return []
    // A rollup adds the cost of its data on the parent chain.
    const { l1Fee } = receipt as { l1Fee?: Hex | null }
    const wei = receipt.gasUsed * receipt.effectiveGasPrice + BigInt(l1Fee ?? 0)
    return [{ operator, txHash, block, wei: `${wei}` }]
  }
  const data = (await pMap(unread, read, { concurrency: 50 })).flat()
  if (data.length > 0) await db.gasCharge.createMany({ data, skipDuplicates: true })
  return data.length === unread.length && unread.length < receiptsAtOnce
}

export async function earningsOf(resources: Resources, operator: Address): Promise<Earnings> {
  const { db } = resources
  const where = { operator }
  const fees = { protocolFee: true, delegatorFee: true } as const
  const [{ _sum: sessions }, { _sum: till }, isGasComplete] = await Promise.all([
    db.session.aggregate({ where, _sum: { spent: true, ...fees } }),
    db.tillPayment.aggregate({ where, _sum: { amount: true, ...fees } }),
    chargeGas(resources, operator),
  ])
  const gross = units(sessions.spent) + units(till.amount)
  const protocolFees = units(sessions.protocolFee) + units(till.protocolFee)
  const delegatorFees = units(sessions.delegatorFee) + units(till.delegatorFee)
  const gas = units((await db.gasCharge.aggregate({ where, _sum: { wei: true } }))._sum.wei)
  return { gross, protocolFees, delegatorFees, net: gross - protocolFees - delegatorFees, gas, isGasComplete }
}
