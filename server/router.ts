import { agentsRouter, modelsRouter, runsRouter } from './agents/router.ts'
import { walletRouter } from './auth/router.ts'
import { budgetsRouter } from './budgets/router.ts'
import { catalogueRouter } from './catalogue/router.ts'
import { delegationsRouter } from './delegations/router.ts'
import { hostingRouter, operateRouter } from './hosting/router.ts'
import { scopeRouter } from './protocol/scope-router.ts'
import { voucherRouter } from './protocol/voucher-router.ts'
import { stakeRouter } from './stake/router.ts'
import { router } from './trpc.ts'

export const appRouter = router({
  catalogue: catalogueRouter,
  wallet: walletRouter,
  budgets: budgetsRouter,
  delegations: delegationsRouter,
  stake: stakeRouter,
  operate: operateRouter,
  hosting: hostingRouter,
  agents: agentsRouter,
  models: modelsRouter,
  runs: runsRouter,
  voucher: voucherRouter,
  scope: scopeRouter,
})

export type AppRouter = typeof appRouter
