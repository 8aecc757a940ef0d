import * as z from 'zod'
import * as Token from '../../sdk/chain/Token.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { awaitIndex } from '../indexer/progress.ts'
import { protectedProcedure, publicProcedure, router } from '../trpc.ts'
import { challenge } from './sign-in.ts'

export const walletRouter = router({
  challenge: publicProcedure
    .input(z.object({ address: Deployment.address, origin: z.string().max(300) }))
    .mutation(({ ctx, input }) => challenge(ctx.env, input.address, input.origin)),
  balance: protectedProcedure.query(({ ctx }) => Token.balance(ctx.chain, ctx.user)),
  awaitIndex: protectedProcedure.query(({ ctx }) => awaitIndex(ctx)),
})
