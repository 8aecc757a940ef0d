import { codes, RpcError } from './RpcError.ts'

/** OC Agent's error codes, the three that an MCP server adds, and one for an audit. */
export type Code =
  | 'E_UNSUPPORTED_VERSION'
  | 'E_MALFORMED'
  | 'E_BAD_SCOPE_GRAMMAR'
  | 'E_BAD_ID'
  | 'E_BAD_SIG'
  | 'E_SCOPES_BOTH_PROVIDED'
  | 'E_SCOPES_NEITHER_PROVIDED'
  | 'E_SCOPES_UNREADABLE'
  | 'E_SUBDELEGATION_DEPTH_EXCEEDED'
  | 'E_SUBDELEGATION_PRINCIPAL_MISMATCH'
  | 'E_SUBDELEGATION_EXPIRES_EXTENDED'
  | 'E_SUBDELEGATION_SCOPE_ESCALATED'
  | 'E_BAD_ACTION_STAMP'
  | 'E_DELEGATION_MISMATCH'
  | 'E_AGENT_MISMATCH'
  | 'E_OUT_OF_WINDOW'
  | 'E_NOT_YET_VALID'
  | 'E_EXPIRED'
  | 'E_SCOPE_DENIED'
  | 'E_REVOKED'
  | 'E_REVOKER_UNAUTHORIZED'
  | 'E_STALE'
  | 'E_CALENDAR_UNREACHABLE'
  | 'unsigned'
  | 'unchecked'
  | 'already used'
  | 'bad voucher'

/** `unregistered`: register the delegation and call again. `exhausted`: `max_invocations` is spent. */
export type Reason = 'unregistered' | 'exhausted'

/** Every "no" from the authority checks. Over JSON-RPC it is a 403 whose `data.code` is the code. */
export class Refusal extends RpcError<{ code: Code; reason?: Reason }> {
  override readonly name = 'Refusal'

  constructor(
    readonly refusal: Code,
    readonly detail: string,
    reason?: Reason,
  ) {
    super(codes.authorityRefused, `${refusal}: ${detail}`, { code: refusal, ...(reason && { reason }) })
  }
}

/** A stranger's text, short and with its control characters escaped, for use inside a message. */
export function quote(text: string): string {
  return `"${printable(text.length > 160 ? `${text.slice(0, 160)}…` : text)}"`
}

/** Escapes what would move a terminal's cursor or reorder the text around it. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  )
}
