import * as z from 'zod'
import { gist } from '../client/plain-text.ts'
import * as AuditRequest from '../protocol/AuditRequest.ts'
import type { Signer } from '../protocol/Bip322.ts'
import * as Deployment from '../protocol/Deployment.ts'
import * as Market from '../protocol/Market.ts'

/** A market's origin, from its address as a person types or pastes it. */
export function marketOrigin(typed: string): string {
  const text = typed.trim()
  const hasScheme = /^[a-z][a-z0-9+.-]*:\/\//i.test(text)
  const address = hasScheme ? text : `https://${text}`
  const url = URL.canParse(address) ? new URL(address) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Error(`"${text}" is not a market's address. Give one such as https://market.example.`)
  }
  if (Deployment.isLoopback(url.href)) return hasScheme ? url.origin : `http://${url.host}`
  if (url.protocol === 'https:') return url.origin
  throw new Error(
    `${url.origin} is not HTTPS, so anyone on the way could swap its contracts. Use its https address.`,
  )
}

export async function marketInfo(market: string): Promise<Market.Info> {
  const info = await get(market, '/api/market', Market.info)
  if (Deployment.allowsLoopback(info.deployment) && !Deployment.isLoopback(market)) {
    throw new Error(
      `${market} runs on a local development chain, which only a market on this machine may use.`,
    )
  }
  return info
}

const page = z.object({ tools: z.array(z.unknown()), next: z.int().nullable() })

/** One page of live tools. An entry that is malformed is left out, and spoils no other. */
export async function marketTools(
  market: string,
  query: Partial<Market.ToolQuery>,
): Promise<Market.ToolPage> {
  const entries = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, String(value)]],
  )
  const { tools, next } = await get(market, `/api/tools?${new URLSearchParams(entries)}`, page)
  return { tools: tools.flatMap((entry) => Market.tool.safeParse(entry).data ?? []), next }
}

/** The unverified chain that the budget's owner left at the market for this agent, if it can be had. */
export async function marketDelegation(market: string, rootId: string, agent: Signer): Promise<unknown> {
  const path = `/api/delegations/${rootId}`
  const authorization = await AuditRequest.authorization(market + path, agent)
  return get(market, path, z.unknown(), { authorization }).catch(() => undefined)
}

async function get<Body>(
  market: string,
  path: string,
  schema: z.ZodType<Body>,
  headers?: Record<string, string>,
): Promise<Body> {
  try {
    const response = await fetch(market + path, {
      headers,
      signal: AbortSignal.timeout(10_000),
      redirect: 'error',
    })
    if (!response.ok) throw new Error(`HTTP ${response.status}`)
    const parsed = schema.safeParse(await response.json().catch(() => undefined))
    if (!parsed.success) throw new Error("its answer is not a Farebox market's")
    return parsed.data
  } catch (error) {
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error
    throw new Error(
      `The market at ${market} can't be read (${gist(cause) || 'no connection'}). ${Deployment.isLoopback(market) ? 'Is "farebox up" running?' : 'Check that it is up.'}`,
      { cause },
    )
  }
}
