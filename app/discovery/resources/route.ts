import { listQuery, listResources } from '../../../server/catalogue/bazaar.ts'
import { queryRoute } from '../../../server/catalogue/query-route.ts'
import { resources } from '../../../server/context.ts'

export const GET = queryRoute(listQuery, (query) => listResources(resources(), query))
