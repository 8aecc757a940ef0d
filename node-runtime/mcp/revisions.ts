import type { IncomingHttpHeaders } from 'node:http'
import { RpcError } from '../../sdk/protocol/RpcError.ts'

/** Revisions that begin with `initialize`, newest first. */
export const handshakeRevisions = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']
/** The revision in which every request stands alone. */
export const statelessRevision = '2026-07-28'

const headerMismatch = -32020
const unsupportedRevision = -32022

/**
 * Whether a request is of the stateless revision. Its routing headers may be left out, but one that disagrees
 * with the body is refused: a proxy in front may have decided by the header.
 */
export function isStateless(
  headers: IncomingHttpHeaders,
  method: string,
  name: unknown,
  meta: Record<string, unknown>,
): boolean {
  const header = headers['mcp-protocol-version']
  const requested =
    meta['io.modelcontextprotocol/protocolVersion'] ?? (method === 'initialize' ? undefined : header)
  if (requested === undefined || handshakeRevisions.includes(requested as string)) return false
  if (requested !== statelessRevision) {
    const supported = [statelessRevision, ...handshakeRevisions]
    const shown = typeof requested === 'string' ? requested.slice(0, 40) : ''
    throw new RpcError(unsupportedRevision, 'unsupported protocol version', { supported, requested: shown })
  }
  const expected = { 'mcp-protocol-version': requested, 'mcp-method': method, 'mcp-name': name }
  for (const [key, value] of Object.entries(expected)) {
    const sent = headers[key]
    if (typeof sent === 'string' && value !== undefined && decode(sent) !== value) {
      throw new RpcError(headerMismatch, `the ${key} header disagrees with the body`)
    }
  }
  return true
}

function decode(header: string): string {
  const [, base64] = /^=\?base64\?(.*)\?=$/.exec(header) ?? []
  return base64 === undefined ? header : Buffer.from(base64, 'base64').toString()
}
