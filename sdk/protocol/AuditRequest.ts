import * as Envelope from './Envelope.ts'

/** A signed request for one's own records from a node's `GET /audit`. */
export interface AuditRequest {
  /** A principal's Bitcoin address (BIP-322), or a payer's EVM address (`personal_sign`). */
  address: string
  signedAt: string
  signature: string
}

/** Long enough to sign in a wallet. */
export const lifetime = 300_000

/** What is signed. `url` is `Service.route(endpoint, 'audit')`, so no other node takes the signature. */
export function message(url: string, address: string, signedAt: string): string {
  return `Show me my Farebox audit records.\nnode: ${url}\naddress: ${address}\nsigned_at: ${signedAt}`
}

/** The `Authorization` header. */
export async function authorization(
  url: string,
  signer: { address: string; sign(message: string): string | Promise<string> },
): Promise<string> {
  const signedAt = Envelope.toTime(Date.now())
  return `Farebox ${signer.address} ${signedAt} ${await signer.sign(message(url, signer.address, signedAt))}`
}

/** Reads the header, if it is well formed and recent. The signature is still to be checked. */
export function parse(header: string | undefined, now: number): AuditRequest | undefined {
  const [, address, signedAt, signature] = /^Farebox (\w{14,90}) (\S{20,40}) (\S+)$/i.exec(header ?? '') ?? []
  if (!address || !signedAt || !signature) return undefined
  return Math.abs(now - Date.parse(signedAt)) <= lifetime ? { address, signedAt, signature } : undefined
}
