import { randomBytes } from 'node:crypto'
import { type NextRequest, NextResponse } from 'next/server'
import * as Deployment from './sdk/protocol/Deployment.ts'
import { type Environment, parseEnvironment } from './server/environment.ts'

export const config = { matcher: '/((?!api/|_next/|icon.svg).*)' }

let env: Environment | undefined

function policy({ deployment, walletConnectProjectId }: Environment, nonce: string): string {
  const loopback = ['127.0.0.1', 'localhost'].flatMap((host) => [`http://${host}:*`, `ws://${host}:*`])
  return [
    "default-src 'self'",
    // React's development build uses eval to rebuild server stacks.
    `script-src 'nonce-${nonce}' 'strict-dynamic'${process.env.NODE_ENV === 'development' ? " 'unsafe-eval'" : ''}`,
    // React renders style attributes, which no nonce covers. A style can still load nothing from elsewhere.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    'media-src data:',
    // The browser pays sellers' nodes and asks relays directly, wherever they are.
    `connect-src 'self' https: wss: ${new URL(deployment.rpc).origin} ${Deployment.allowsLoopback(deployment) ? loopback.join(' ') : ''}`,
    `frame-src ${walletConnectProjectId ? 'https://verify.walletconnect.org' : "'none'"}`,
    "frame-ancestors 'none'",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
  ].join('; ')
}

/** Gives each page its content security policy. Next takes the nonce for its scripts from the request's copy. */
export function proxy(request: NextRequest): NextResponse {
  env ??= parseEnvironment(process.env)
  const value = policy(env, randomBytes(16).toString('base64'))
  const headers = new Headers(request.headers)
  headers.set('content-security-policy', value)
  return NextResponse.next({ request: { headers }, headers: { 'content-security-policy': value } })
}
