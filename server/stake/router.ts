import type { Address } from 'viem'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Stakes from '../../sdk/chain/Stakes.ts'
import type { Resources } from '../context.ts'
import { protectedProcedure, router } from '../trpc.ts'

export interface Position extends Stakes.Stake {
  operator: Address
  operatorName: string | null
  /** Whether what is unbonding can be withdrawn now. */
  released: boolean
}

/** The index says where to look, and the chain says what is there. */
async function positions({ db, chain }: Resources, staker: Address): Promise<Position[]> {
  const delegations = await db.stake.findMany({ where: { delegator: staker }, select: { operator: true } })
  const [operators, now] = await Promise.all([
    db.operator.findMany({
      where: { address: { in: [staker, ...delegations.map(({ operator }) => operator)] } },
      select: { address: true, name: true },
      orderBy: { address: 'asc' },
    }),
    Chain.now(chain),
  ])
  const all = await Promise.all(
    operators.map(async ({ address, name }) => {
      const stake = await Stakes.get(chain, address as Address, staker)
      return { ...stake, operator: address as Address, operatorName: name, released: stake.releaseAt <= now }
    }),
  )
  return all.filter(({ staked, unbonding, claimable }) => staked + unbonding + claimable > 0n)
}

export const stakeRouter = router({
  positions: protectedProcedure.query(({ ctx }) => positions(ctx, ctx.user)),
})
