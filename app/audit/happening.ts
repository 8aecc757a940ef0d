import * as z from 'zod'
import * as Action from '../../sdk/protocol/Action.ts'
import type * as Anchor from '../../sdk/protocol/Anchor.ts'
import * as AuditRecord from '../../sdk/protocol/AuditRecord.ts'
import { attempt, portable } from '../../sdk/protocol/Crypto.ts'
import type * as Delegation from '../../sdk/protocol/Delegation.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import * as Revocation from '../../sdk/protocol/Revocation.ts'
import * as Scope from '../../sdk/protocol/Scope.ts'
import { isRevocation } from '../delegations/files.ts'
import { only } from '../delegations/wording.ts'

export interface Call {
  type: 'call'
  action: Action.Action
  server?: string
  tool?: string
  /** What the log's keeper says came of it. A bare action has none. */
  outcome?: AuditRecord.Call['verdict']
  /** The start of their JSON. */
  arguments?: string
  voucher?: z.output<typeof AuditRecord.voucher>
  resultHash?: string
  anchor?: Anchor.Anchor
}

/** What a timeline shows of one record. `at` is in Unix milliseconds, and is its signer's or keeper's claim. */
export type Happening = { at: number } & (
  | Call
  | { type: 'grant'; id: string; principal: string; agent: string; isSub: boolean }
  | { type: 'revocation'; id: string; signer: string; reason: string }
  | { type: 'refusal'; code: string }
)

const longestArguments = 2000
const refusal = z.object({ type: z.literal('refusal'), at: Envelope.time, code: z.string().max(64) })

export function ofGrant({ id, principal, agent, issuedAt, envelope }: Delegation.Verified): Happening {
  return { type: 'grant', at: issuedAt, id, principal, agent, isSub: envelope.kind === 'agent-subdelegation' }
}

export function ofRevocation({ id, signer, reason, signed_at }: Revocation.Revocation): Happening {
  return {
    type: 'revocation',
    at: Date.parse(signed_at),
    id,
    signer: signer.address,
    reason: reason.slice(0, 128),
  }
}

function ofAction(value: unknown): Call & { at: number } {
  const action = Action.parse(value)
  const scope = attempt(() => Scope.parse(action.scope_exercised))
  const [server, tool] = scope ? [only(scope, 'server'), only(scope, 'tool')] : []
  return { type: 'call', at: Date.parse(action.signed_at), action, server, tool }
}

function ofCall(value: unknown): Happening {
  const { action, verdict, voucher, resultHash, arguments: input } = AuditRecord.call.parse(value)
  const text = attempt(() => JSON.stringify(input, null, 2))
  return {
    ...ofAction(action),
    outcome: verdict,
    voucher,
    resultHash: resultHash?.slice(0, 80),
    arguments: text && text.length > longestArguments ? `${text.slice(0, longestArguments)}…` : text,
  }
}

/** Nothing for a delegation, which is shown once verified, or for what is malformed, which the auditor names. */
export function happeningOf(value: unknown): Happening | undefined {
  const { type, kind, delegation, action }: Record<string, unknown> = Object(value)
  return attempt(() => {
    if (type === 'call') return ofCall(value)
    if (type === 'refusal') {
      const { at, code } = refusal.parse(value)
      return { type, code, at: Date.parse(at) }
    }
    if (kind === 'agent-action') return ofAction(value)
    if (isRevocation(value)) return ofRevocation(Revocation.verify(portable, value))
    return delegation && action ? ofAction(action) : undefined
  })
}
