import type { NextRequest } from 'next/server'
import NextAuth from 'next-auth'
import { authOptions } from '../../../../server/auth/session.ts'
import { resources } from '../../../../server/context.ts'
import { limited } from '../../../../server/request-limits.ts'

const handle = limited(
  (request: NextRequest, route: { params: Promise<{ nextauth: string[] }> }): Promise<Response> =>
    NextAuth(request, route, authOptions(resources())),
)

export { handle as GET, handle as POST }
