import { createTRPCClient, httpLink } from '@trpc/client'
import superjson from 'superjson'
import type { LocalAccount } from 'viem'
import type { AppRouter } from '../server/router.ts'

export const marketApi = (web: string, cookie = '') =>
  createTRPCClient<AppRouter>({
    links: [httpLink({ url: `${web}/api/trpc`, transformer: superjson, headers: { cookie } })],
  })

const cookiesOf = (response: Response) => response.headers.getSetCookie().map((text) => text.split(';')[0])

/** Gets a challenge from the web server at the origin, and gives a way to redeem it at any for a cookie. */
export async function challenged(origin: string, user: LocalAccount) {
  const message = await marketApi(origin).wallet.challenge.mutate({ address: user.address, origin })
  const csrf = await fetch(`${origin}/api/auth/csrf`)
  const fields = {
    ...(await csrf.json()),
    message,
    signature: await user.signMessage({ message }),
    json: 'true',
  }
  return async (web: string) => {
    const request = { body: new URLSearchParams(fields), headers: { cookie: cookiesOf(csrf).join('; ') } }
    const response = await fetch(`${web}/api/auth/callback/ethereum`, { method: 'POST', ...request })
    return cookiesOf(response).find((cookie) => cookie.startsWith('farebox.session'))
  }
}

export const signIn = async (web: string, user: LocalAccount) => (await challenged(web, user))(web)
