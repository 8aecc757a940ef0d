import { Readable } from 'node:stream'
import { sessionsCsv } from '../../../server/budgets/sessions-csv.ts'
import { requestContext } from '../../_trpc/server.ts'

export async function GET(): Promise<Response> {
  const { db, user } = await requestContext()
  if (!user) return new Response('Sign in with your wallet first.', { status: 401 })
  return new Response(
    Readable.toWeb(Readable.from(sessionsCsv(db, user), { objectMode: false })) as ReadableStream,
    {
      headers: {
        'content-type': 'text/csv; charset=utf-8',
        'content-disposition': 'attachment; filename="farebox-sessions.csv"',
        'cache-control': 'private, no-store',
      },
    },
  )
}
