import { bytesToHex } from '@noble/hashes/utils.js'
import * as Action from './Action.ts'
import type { Signer } from './Bip322.ts'
import type { Crypto } from './Crypto.ts'
import type { DelegationChain } from './DelegationChain.ts'
import * as Envelope from './Envelope.ts'
import * as McpScope from './McpScope.ts'

/** One MCP `tools/call`, as an action signs it. */
export interface Invocation {
  /** The endpoint's URL. */
  server: string
  tool: string
  /** Absent arguments count as `{}`. */
  arguments?: unknown
}

export const mime = 'application/vnd.oc-agent.mcp-invocation+json'

const utf8 = new TextEncoder()

/** The hash and length of the invocation's RFC 8785 form and one LF. */
export function content(
  crypto: Crypto,
  { server, tool, arguments: input }: Invocation,
  canonicalArguments = Envelope.canonical(input ?? {}),
): Action.Content {
  const target = `"server":${Envelope.canonical(server.trim())},"tool":${Envelope.canonical(tool)}`
  const bytes = utf8.encode(`{"arguments":${canonicalArguments},${target}}\n`)
  return { hash: `sha256:${bytesToHex(crypto.sha256(bytes))}`, length: bytes.length, mime }
}

export interface Agent {
  crypto: Crypto
  chain: DelegationChain
  signer: Signer
}

/**
 * The action for one call. Actions have no nonce: two for the same call need different milliseconds.
 *
 * @example
 * const action = Invocation.sign({ crypto, chain, signer }, { server, tool, arguments }, Date.now())
 */
export function sign(
  { crypto, chain, signer }: Agent,
  invocation: Invocation,
  signedAt: number,
  hashed: Action.Content = content(crypto, invocation),
): Action.Action {
  const draft = Action.draft(crypto, {
    signer: { address: chain.leaf.agent },
    content: hashed,
    signed_at: new Date(signedAt).toISOString(),
    delegation_id: chain.leaf.id,
    scope_exercised: McpScope.exercise(chain.leaf.scopes, invocation.server, invocation.tool),
  })
  return Envelope.sign(draft, signer)
}
