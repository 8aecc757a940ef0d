import type { NextRequest } from 'next/server'
import NextAuth from 'next-auth'
import { authOptions } from '../../../../server/auth/session.ts'
import { resources } from '../../../../server/context.ts'
import { refuseLargeBody } from '../../body-limit.ts'

async function handle(
  request: NextRequest,
  route: { params: Promise<{ nextauth: string[] }> },
): Promise<Response> {
  return refuseLargeBody(request) ?? NextAuth(request, route, authOptions(resources()))
}

export { handle as GET, handle as POST }
