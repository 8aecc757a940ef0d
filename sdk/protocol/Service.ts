import type { Address, Hex } from 'viem'

/** A listing as the registry has it. Every string in it was written by a stranger. */
export interface Service {
  id: bigint
  /** The operator's cold owner. */
  operator: Address
  category: string
  /** The full URL that takes the service's JSON-RPC, such as `https://example.com/s/7/mcp`. */
  endpoint: string
  descriptorURI: string
  descriptorHash: Hex
  pricePerCall: bigint
  acceptedAssets: readonly Address[]
  active: boolean
}

/**
 * Another route of the node that serves an endpoint. A node may sit under a path prefix.
 *
 * @example
 * Service.route('https://example.com/n/s/7/mcp', 'settle') // 'https://example.com/n/settle'
 */
export function route(endpoint: string, name: string): string {
  const url = new URL(endpoint)
  url.pathname = `${url.pathname.replace(/(\/s\/\d+)?(\/mcp)?\/?$/, '')}/${name}`
  return url.href
}
