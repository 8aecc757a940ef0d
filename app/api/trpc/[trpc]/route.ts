import { fetchRequestHandler } from '@trpc/server/adapters/fetch'
import { appRouter } from '../../../../server/router.ts'
import { requestContext } from '../../../_trpc/server.ts'
import { refuseLargeBody } from '../../body-limit.ts'

async function handle(request: Request): Promise<Response> {
  return (
    refuseLargeBody(request) ??
    fetchRequestHandler({
      endpoint: '/api/trpc',
      req: request,
      router: appRouter,
      maxBatchSize: 20,
      createContext: requestContext,
      responseMeta: () => ({ headers: { 'cache-control': 'private, no-store, no-transform' } }),
    })
  )
}

export { handle as GET, handle as POST }
