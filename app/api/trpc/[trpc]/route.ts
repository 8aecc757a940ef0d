import { fetchRequestHandler } from '@trpc/server/adapters/fetch'
import { limited } from '../../../../server/request-limits.ts'
import { appRouter } from '../../../../server/router.ts'
import { requestContext } from '../../../_trpc/server.ts'

const handle = limited((request: Request) =>
  fetchRequestHandler({
    endpoint: '/api/trpc',
    req: request,
    router: appRouter,
    maxBatchSize: 20,
    createContext: requestContext,
    responseMeta: () => ({ headers: { 'cache-control': 'private, no-store, no-transform' } }),
  }),
)

export { handle as GET, handle as POST }
