import { catalogueRouter } from './catalogue/router.ts'
import { router } from './trpc.ts'

export const appRouter = router({
  catalogue: catalogueRouter,
})

export type AppRouter = typeof appRouter
