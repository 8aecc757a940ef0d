import { type Hex, keccak256, stringToBytes } from 'viem'

/** The JSON at a service's descriptor URI or an operator's profile URI. */
export interface Descriptor {
  name: string
  summary: string
  /** Labels and their http or https URLs. */
  links?: Record<string, string>
}

/** A descriptor that needs no hosting, with the hash that the registry keeps: keccak-256 of its bytes. */
export function inline(descriptor: Descriptor): { uri: string; hash: Hex } {
  const json = JSON.stringify(descriptor)
  // A data URI may hold anything as it is but for what starts an escape, a query or a fragment.
  const uri = `data:application/json,${json.replace(/[%?#]/g, encodeURIComponent)}`
  return { uri, hash: keccak256(stringToBytes(json)) }
}
