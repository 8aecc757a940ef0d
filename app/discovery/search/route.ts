import { searchQuery, searchResources } from '../../../server/catalogue/bazaar.ts'
import { queryRoute } from '../../../server/catalogue/query-route.ts'
import { resources } from '../../../server/context.ts'

export const GET = queryRoute(searchQuery, (query) => searchResources(resources(), query))
