import { setTimeout as sleep } from 'node:timers/promises'
import * as z from 'zod'
import * as Token from '../../sdk/chain/Token.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import type { Resources } from '../context.ts'
import { protectedProcedure, publicProcedure, router } from '../trpc.ts'
import { challenge } from './sign-in.ts'

/** Whether the index reached the chain's present head within five seconds. */
export async function awaitIndex({ db, chain }: Resources): Promise<boolean> {
  const head = await chain.client.getBlockNumber()
  for (let tries = 0; tries < 50; tries++) {
    if (await db.checkpoint.findFirst({ where: { number: { gte: head } } })) return true
    await sleep(100)
  }
  return false
}

export const walletRouter = router({
  challenge: publicProcedure
    .input(z.object({ address: Deployment.address, origin: z.string().max(300) }))
    .mutation(({ ctx, input }) => challenge(ctx.env, input.address, input.origin)),
  balance: protectedProcedure.query(({ ctx }) => Token.balance(ctx.chain, ctx.user)),
  awaitIndex: protectedProcedure.query(({ ctx }) => awaitIndex(ctx)),
})
