import type { Address, Hex, TypedDataDomain } from 'viem'

/** The `_meta` keys of x402's MCP transport. */
export const meta = { payment: 'x402/payment', receipt: 'x402/payment-response' } as const

/** What an `exact` payment on EVM signs: an EIP-3009 `TransferWithAuthorization`. */
export interface Authorization {
  asset: Address
  from: Address
  to: Address
  value: bigint
  validAfter: bigint
  validBefore: bigint
  nonce: Hex
  signature: Hex
}

export interface Terms {
  chainId: number
  asset: Address
  /** The asset's EIP-712 domain. */
  domain: Pick<TypedDataDomain, 'name' | 'version'>
  price: bigint
  payTo: Address
  /** The longest that the tool may run. */
  toolSeconds: number
}

/** One entry of a challenge's `accepts`. */
export interface Requirement {
  scheme: 'exact'
  network: `eip155:${number}`
  amount: string
  asset: Address
  payTo: Address
  maxTimeoutSeconds: number
  extra: { name?: string; version?: string; ticket: string }
}

/** How long an authorization is asked to outlast its tool, for a slow chain. */
const landingSeconds = 300

export function network(chainId: number): Requirement['network'] {
  return `eip155:${chainId}`
}

/**
 * Each has a new `ticket`, which clients send back with their payment. An authorization is public once it is on
 * the chain, and the ticket never is, so it tells the payer's retry from a stranger's replay.
 */
export function requirement({ chainId, asset, domain, price, payTo, toolSeconds }: Terms): Requirement {
  return {
    scheme: 'exact',
    network: network(chainId),
    amount: `${price}`,
    asset,
    payTo,
    maxTimeoutSeconds: Math.ceil(toolSeconds) + landingSeconds,
    extra: { name: domain.name, version: domain.version, ticket: crypto.randomUUID() },
  }
}

/**
 * A service's x402 route: a tool's over HTTP, or with no tool the one for MCP.
 *
 * @example
 * X402.url('https://example.com/s/7/mcp', 'echo') // 'https://example.com/s/7/x402/tools/echo'
 */
export function url(endpoint: string, tool?: string): string {
  const target = new URL(endpoint)
  const route = tool === undefined ? 'mcp' : `tools/${encodeURIComponent(tool)}`
  target.pathname = `${target.pathname.replace(/(\/mcp)?\/?$/, '')}/x402/${route}`
  return target.href
}
