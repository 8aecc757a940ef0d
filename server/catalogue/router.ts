import * as z from 'zod'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import * as Market from '../../sdk/protocol/Market.ts'
import { publicProcedure, router } from '../trpc.ts'
import { listOperators, operatorPage } from './operator.ts'
import { overview } from './overview.ts'
import { searchInput, searchServices } from './search.ts'
import { servicePage } from './service.ts'
import { searchTools } from './tool-search.ts'

const { page } = searchInput.shape

export const catalogueRouter = router({
  search: publicProcedure.input(searchInput).query(({ ctx, input }) => searchServices(ctx.db, input)),
  tools: publicProcedure.input(Market.toolQuery).query(({ ctx, input }) => searchTools(ctx.db, input)),
  overview: publicProcedure.query(({ ctx }) => overview(ctx.db)),
  service: publicProcedure
    .input(z.object({ id: z.bigint().nonnegative(), find: z.string().max(1000).optional(), page }))
    .query(({ ctx, input }) => servicePage(ctx.db, input.id, input)),
  operator: publicProcedure
    .input(z.object({ address: Deployment.address, page }))
    .query(({ ctx, input }) => operatorPage(ctx.db, input.address, input.page)),
  operators: publicProcedure
    .input(z.object({ page }))
    .query(({ ctx, input }) => listOperators(ctx.db, input.page)),
})
