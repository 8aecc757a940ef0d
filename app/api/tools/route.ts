import * as z from 'zod'
import * as Market from '../../../sdk/protocol/Market.ts'
import { searchTools } from '../../../server/catalogue/tool-search.ts'
import { resources } from '../../../server/context.ts'

const headers = { 'access-control-allow-origin': '*' }

export async function GET(request: Request): Promise<Response> {
  const given = [...new URL(request.url).searchParams].filter(([, value]) => value !== '')
  const query = Market.toolQuery.safeParse(Object.fromEntries(given))
  if (!query.success) return Response.json({ error: z.prettifyError(query.error) }, { status: 400, headers })
  return Response.json(Market.toolPage.encode(await searchTools(resources().db, query.data)), { headers })
}
