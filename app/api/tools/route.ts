import * as Market from '../../../sdk/protocol/Market.ts'
import { queryRoute } from '../../../server/catalogue/query-route.ts'
import { searchTools } from '../../../server/catalogue/tool-search.ts'
import { resources } from '../../../server/context.ts'

export const GET = queryRoute(Market.toolQuery, async (query) =>
  Market.toolPage.encode(await searchTools(resources().db, query)),
)
