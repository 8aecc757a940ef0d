import type { Address } from 'viem'
import * as z from 'zod'
import * as Amount from './Amount.ts'
import * as Deployment from './Deployment.ts'

/**
 * What an agent asks its owner to approve. Anyone can write such a link, so the limits are suggestions
 * and nothing in it is secret.
 */
export interface Request {
  /** The address of the session key, which stays on the agent's machine. */
  key: Address
  /** The agent's Bitcoin address, to which the owner may also delegate authority. */
  agent?: string
  budget?: bigint
  dailyCap?: bigint
  topPrice?: bigint
}

const dollars = z.string().transform((text, context) => {
  try {
    return Amount.parse(text)
  } catch {
    context.addIssue('expected dollars, such as 5 or 0.002')
    return z.NEVER
  }
})

const query = z.object({
  key: Deployment.address,
  agent: z
    .string()
    .regex(/^[a-zA-Z0-9]{26,90}$/, 'expected a Bitcoin address')
    .optional(),
  budget: dollars.optional(),
  dailyCap: dollars.optional(),
  topPrice: dollars.optional(),
})

/**
 * @example
 * Pairing.toLink('https://market.example', { key, budget: 5_000_000n })
 * // 'https://market.example/connect?key=0x…&budget=5'
 */
export function toLink(market: string, request: Request): string {
  return new URL(`/connect?${toQuery(request)}`, market).href
}

export function toQuery(request: Request): URLSearchParams {
  const parameters = new URLSearchParams()
  for (const name of query.keyof().options) {
    const value = request[name]
    if (value === undefined) continue
    parameters.set(name, typeof value === 'bigint' ? Amount.toDecimal(value) : value)
  }
  return parameters
}

/** Reads the query of a link. */
export function parse(parameters: URLSearchParams): Request {
  const parsed = query.safeParse(Object.fromEntries(parameters))
  if (parsed.success) return parsed.data
  throw new InvalidLinkError(parsed.error.issues.map((issue) => String(issue.path[0])))
}

export class InvalidLinkError extends Error {
  override readonly name = 'Pairing.InvalidLinkError'

  constructor(fields: string[]) {
    super(`This link has a missing or damaged ${fields.join(' and ')}. Run "farebox connect" for a new one.`)
  }
}
