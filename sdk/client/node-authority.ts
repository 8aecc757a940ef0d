import * as z from 'zod'
import * as DelegationChain from '../protocol/DelegationChain.ts'
import { type Code, printable, Refusal } from '../protocol/Refusal.ts'
import type { Revocation } from '../protocol/Revocation.ts'
import * as Service from '../protocol/Service.ts'

/** Endpoints come from strangers: outside a browser, pass a fetch that bounds size and destination. */
export type NodeFetch = (
  url: string,
  init: { method: 'POST'; headers: Record<string, string>; body: string; signal: AbortSignal },
) => Promise<Pick<Response, 'ok' | 'status' | 'json'>>

const refusal = z.object({
  error: z.object({ message: z.string(), data: z.object({ code: z.string().regex(/^[\w ]{1,64}$/) }) }),
})

async function post(fetch: NodeFetch, url: string, body: unknown): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(20_000),
  })
  const answer: unknown = await response.json().catch(() => undefined)
  if (response.ok) return
  const { error } = refusal.safeParse(answer).data ?? {}
  if (!error) throw new Error(`${url} answered with HTTP ${response.status}.`)
  const detail = error.message.replace(`${error.data.code}: `, '').slice(0, 400)
  throw new Refusal(error.data.code as Code, printable(detail))
}

/** Tells the node behind an MCP endpoint of a delegation. It refuses one that is revoked or unchecked. */
export function registerDelegation(
  fetch: NodeFetch,
  endpoint: string,
  chain: DelegationChain.DelegationChain,
): Promise<void> {
  return post(fetch, Service.route(endpoint, 'delegations'), DelegationChain.toWire(chain))
}

/** Once this returns, the node behind the endpoint refuses the delegation. */
export function sendRevocation(fetch: NodeFetch, endpoint: string, revocation: Revocation): Promise<void> {
  return post(fetch, Service.route(endpoint, 'revocations'), revocation)
}
