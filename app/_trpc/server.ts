import { cookies, headers } from 'next/headers'
import { cache } from 'react'
import { signedInUser } from '../../server/auth/session.ts'
import { type Context, createContext, resources } from '../../server/context.ts'
import { appRouter } from '../../server/router.ts'

/** The server's resources and who is asking. It reads the request first, so a build never runs it. */
export const requestContext = cache(async (): Promise<Context> => {
  const visit = { headers: await headers(), cookies: await cookies() }
  return createContext(await signedInUser(resources().env, visit))
})

/** The router, for server components: `await api.catalogue.search({})`. */
export const api = appRouter.createCaller(requestContext)
