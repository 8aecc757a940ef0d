import type { Address } from 'viem'
import { type Database, units } from '../../database.ts'

export interface Earnings {
  /** All that buyers have paid, by session or through x402. */
  gross: bigint
  protocolFees: bigint
  delegatorFees: bigint
  /** What went to the operator's wallet. */
  net: bigint
}

export async function earningsOf(db: Database, operator: Address): Promise<Earnings> {
  const { _sum } = await db.operatorDay.aggregate({
    where: { operator },
    _sum: { gross: true, protocolFees: true, delegatorFees: true },
  })
  const [gross, protocolFees, delegatorFees] = [
    units(_sum.gross),
    units(_sum.protocolFees),
    units(_sum.delegatorFees),
  ]
  return { gross, protocolFees, delegatorFees, net: gross - protocolFees - delegatorFees }
}
