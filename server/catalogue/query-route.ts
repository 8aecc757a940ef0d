import * as z from 'zod'
import { limited } from '../request-limits.ts'

/** Any page may ask, and no cache may keep the answer. */
const headers = { 'access-control-allow-origin': '*', 'cache-control': 'no-store' }

/** A public GET route that reads its query string with a schema, and answers JSON. */
export function queryRoute<Schema extends z.ZodType>(
  schema: Schema,
  answer: (query: z.output<Schema>) => Promise<unknown>,
): (request: Request) => Promise<Response> {
  return limited(async (request: Request) => {
    const given = [...new URL(request.url).searchParams].filter(([, value]) => value !== '')
    const query = schema.safeParse(Object.fromEntries(given))
    if (!query.success)
      return Response.json({ error: z.prettifyError(query.error) }, { status: 400, headers })
    return Response.json(await answer(query.data), { headers })
  })
}
