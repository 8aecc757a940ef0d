import { walletRouter } from './auth/router.ts'
import { budgetsRouter } from './budgets/router.ts'
import { catalogueRouter } from './catalogue/router.ts'
import { scopeRouter } from './protocol/scope-router.ts'
import { voucherRouter } from './protocol/voucher-router.ts'
import { stakeRouter } from './stake/router.ts'
import { router } from './trpc.ts'

export const appRouter = router({
  catalogue: catalogueRouter,
  wallet: walletRouter,
  budgets: budgetsRouter,
  stake: stakeRouter,
  voucher: voucherRouter,
  scope: scopeRouter,
})

export type AppRouter = typeof appRouter
