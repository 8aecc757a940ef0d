import type { AuthOptions } from 'next-auth'
import { decode } from 'next-auth/jwt'
import Credentials from 'next-auth/providers/credentials'
import type { Address } from 'viem'
import type { Resources } from '../context.ts'
import type { Environment } from '../environment.ts'
import { isOwnOrigin } from './origin.ts'
import { redeem, SignInError } from './sign-in.ts'

/** Cookies ignore ports, so the name holds it: two marketplaces on one machine don't sign each other out. */
function sessionCookie(env: Environment): { name: string; secure: boolean } {
  const { protocol, port } = new URL(env.origin)
  const secure = protocol === 'https:'
  return { name: `${secure ? '__Host-' : ''}farebox.session${port}`, secure }
}

export function authOptions(resources: Resources): AuthOptions {
  const { name, secure } = sessionCookie(resources.env)
  return {
    secret: resources.env.authSecret,
    session: { strategy: 'jwt', maxAge: 7 * 86_400 },
    pages: { signIn: '/', error: '/' },
    cookies: { sessionToken: { name, options: { httpOnly: true, sameSite: 'lax', path: '/', secure } } },
    providers: [
      Credentials({
        id: 'ethereum',
        credentials: { message: {}, signature: {} },
        async authorize(credentials) {
          try {
            return {
              id: await redeem(resources, String(credentials?.message), String(credentials?.signature)),
            }
          } catch (error) {
            // next-auth sends the message to the browser, and another error's may hold the private RPC URL.
            if (error instanceof SignInError) throw error
            console.error(error)
            throw new SignInError('The signature could not be checked just now. Try again in a moment.')
          }
        },
      }),
    ],
  }
}

interface Visit {
  headers: Pick<Headers, 'get'>
  cookies: { get(name: string): { value: string } | undefined }
}

/** Who is signed in. A request from another site's page is nobody's, whatever cookie it carries. */
export async function signedInUser(
  env: Environment,
  { headers, cookies }: Visit,
): Promise<Address | undefined> {
  const origin = headers.get('origin')
  if (origin !== null && !isOwnOrigin(env.origin, origin)) return undefined
  const token = cookies.get(sessionCookie(env).name)?.value
  const claims = await decode({ token, secret: env.authSecret }).catch(() => null)
  return claims?.sub as Address | undefined
}
