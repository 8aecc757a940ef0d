import { LRUCache } from 'lru-cache'
import * as z from 'zod'
import type * as Action from '../protocol/Action.ts'
import * as AuditRecord from '../protocol/AuditRecord.ts'
import type { Signer } from '../protocol/Bip322.ts'
import type { Crypto } from '../protocol/Crypto.ts'
import * as DelegationChain from '../protocol/DelegationChain.ts'
import * as Invocation from '../protocol/Invocation.ts'
import * as Json from '../protocol/Json.ts'
import * as McpScope from '../protocol/McpScope.ts'
import { Refusal } from '../protocol/Refusal.ts'
import { codes } from '../protocol/RpcError.ts'
import * as Wire from '../protocol/Wire.ts'
import { type NodeFetch, registerDelegation } from './node-authority.ts'

export interface StamperOptions {
  /** A delegation, `{delegation, subdelegations}`, or the links from the root outward. */
  chain: unknown
  /** The key of the last link's agent. */
  signer: Signer
  crypto: Crypto
  fetch: NodeFetch
  audit?: AuditRecord.Sink
}

export interface StampedCall extends Invocation.Invocation {
  /** `Json.canonical(arguments)`, if the caller has it. */
  canonicalArguments?: string
  /** For the audit record. */
  voucher?: AuditRecord.PaidWith
}

/** Signs calls under one delegation. */
export interface Stamper {
  chain: DelegationChain.DelegationChain
  /** The root's id as a session names it. */
  delegationId: `0x${string}`
  /** Whether the scopes cover this tool, or with no tool, any tool of this server. */
  admits(server: string, tool?: string): boolean
  /** Refuses what the node would, before money is locked for it, and registers the delegation there. */
  prepare(server: string, tool: string): Promise<void>
  /**
   * Runs `post` with the `_meta` entry of a fresh action, and records how it ended. `post` returns the
   * result or throws the server's JSON-RPC error. It is run again only after a refusal, when nothing ran.
   */
  send<Result>(call: StampedCall, post: (meta: Record<string, unknown>) => Promise<Result>): Promise<Result>
}

const rpcError = z.object({ code: z.number(), data: z.unknown().optional() })
const refusalData = z.object({ code: z.string().max(64), reason: z.string().optional() })

const refusedCodes: readonly number[] = [codes.paymentRequired, codes.authorityRefused, codes.busy]
const failedCodes: readonly number[] = [codes.invalidParams, codes.internal, codes.methodNotFound]
const mostAttempts = 5
/** Identical calls take a millisecond each. Past this lead over the clock they wait, or they would go stale. */
const longestLead = 5000

export function createStamper({ signer, crypto, fetch, audit, ...options }: StamperOptions): Stamper {
  const chain = DelegationChain.verify(crypto, options.chain)
  const { root, leaf } = chain
  if (signer.address !== leaf.agent) {
    throw new Refusal(
      'E_AGENT_MISMATCH',
      `The delegation is for ${leaf.agent}, but the key is ${signer.address}.`,
    )
  }
  const lastSigned = new LRUCache<string, number>({ max: 10_000 })
  const registrations = new LRUCache<string, true>({
    max: 1000,
    ignoreFetchAbort: true,
    fetchMethod: (server) => registerDelegation(fetch, server, chain).then(() => true),
  })

  function admits(server: string, tool?: string): boolean {
    return McpScope.covering(leaf.scopes, server, tool).length > 0
  }

  function assertAllowed(server: string, tool: string): void {
    DelegationChain.assertCurrent(chain, Date.now())
    if (!admits(server, tool)) throw McpScope.denied(server, tool)
  }

  async function stamp(call: StampedCall, content: Action.Content, jitter: number): Promise<Action.Action> {
    const now = Date.now()
    const signedAt = Math.max(now, (lastSigned.get(content.hash) ?? 0) + 1) + jitter
    lastSigned.set(content.hash, signedAt)
    const wait = signedAt - now - longestLead
    // A longer wait is a clock that was set back, and no wait would mend that.
    if (wait > longestLead) lastSigned.delete(content.hash)
    else if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait))
    return Invocation.sign({ crypto, chain, signer }, call, wait > longestLead ? now : signedAt, content)
  }

  function recordCall(
    call: StampedCall,
    action: Action.Action,
    verdict: AuditRecord.Call['verdict'],
    result?: unknown,
  ): void {
    audit?.call(chain, {
      v: 1,
      type: 'call',
      at: new Date().toISOString(),
      verdict,
      server: call.server,
      tool: call.tool,
      arguments: call.arguments ?? {},
      action,
      voucher: call.voucher && AuditRecord.toVoucher(call.voucher),
      resultHash: result === undefined ? undefined : AuditRecord.resultHash(crypto, result),
    })
  }

  function recordRefusal(code: string, invocationHash?: string, actionId?: string): void {
    const at = new Date().toISOString()
    audit?.refusal({ v: 1, type: 'refusal', at, code, invocationHash, actionId, delegationId: leaf.id })
  }

  return {
    chain,
    delegationId: `0x${root.id}`,
    admits,
    async prepare(server, tool) {
      try {
        assertAllowed(server, tool)
        await registrations.fetch(server)
      } catch (error) {
        if (error instanceof Refusal) recordRefusal(error.refusal)
        throw error
      }
    },
    async send(call, post) {
      const content = Invocation.content(crypto, call, call.canonicalArguments)
      for (let attempt = 1, jitter = 0; ; attempt++) {
        let action: Action.Action | undefined
        try {
          assertAllowed(call.server, call.tool)
          action = await stamp(call, content, jitter)
          const result = await post({ [Wire.meta.action]: action })
          recordCall(call, action, Json.isObject(result) && result.isError ? 'failed' : 'served', result)
          return result
        } catch (error) {
          const { code = 0, data } = rpcError.safeParse(error).data ?? {}
          const refusal = code === codes.authorityRefused ? refusalData.safeParse(data).data : undefined
          if (attempt < mostAttempts && refusal?.reason === 'unregistered') {
            await registrations.fetch(call.server, { forceRefresh: true })
            continue
          }
          if (attempt < mostAttempts && refusal?.code === 'already used') {
            // Another process with this key signed the same call in the same millisecond.
            jitter = Math.ceil(Math.random() * 200)
            continue
          }
          // The next `prepare` asks again, so no new deposit is locked under a revoked delegation.
          if (refusal) registrations.delete(call.server)
          if (!action || refusedCodes.includes(code))
            recordRefusal(refusal?.code ?? String(code), content.hash, action?.id)
          else recordCall(call, action, failedCodes.includes(code) ? 'failed' : 'unknown')
          throw error
        }
      }
    },
  }
}

/** The part of an MCP client that is needed; both official clients have it. */
export interface ToolCaller<Result> {
  callTool(params: {
    name: string
    arguments: Record<string, unknown>
    _meta: Record<string, unknown>
  }): Promise<Result>
}

/**
 * Calls a tool through any MCP client, with a signed action.
 *
 * @example
 * await invokeWithStamp(client, stamper, { server: url, tool: 'search', arguments: { q: 'bitcoin' } })
 */
export function invokeWithStamp<Result>(
  client: ToolCaller<Result>,
  stamper: Stamper,
  call: { server: string; tool: string; arguments?: Record<string, unknown> },
): Promise<Result> {
  return stamper.send(call, (_meta) =>
    client.callTool({ name: call.tool, arguments: call.arguments ?? {}, _meta }),
  )
}
