import * as AuditRequest from '../../sdk/protocol/AuditRequest.ts'
import * as Bip322 from '../../sdk/protocol/Bip322.ts'
import { portable } from '../../sdk/protocol/Crypto.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import { isOwnOrigin } from '../auth/origin.ts'
import type { Resources } from '../context.ts'
import { grantFor } from './grants.ts'

/**
 * Answers `GET /api/delegations/<root id>`. The id is public on the chain and the scopes are not, so only the
 * agent, signing as it would for a node's audit log, is given them.
 */
export async function handOver(
  { db, env }: Pick<Resources, 'db' | 'env'>,
  rootId: string,
  request: Headers,
): Promise<Response> {
  const headers = { 'cache-control': 'private, no-store' }
  const proof = AuditRequest.parse(request.get('authorization') ?? undefined, Date.now())
  const asked = `${new URL(env.origin).protocol}//${request.get('host')}`
  const url = `${isOwnOrigin(env.origin, asked) ? asked : env.origin}/api/delegations/${rootId}`
  const message = proof && AuditRequest.message(url, proof.address, proof.signedAt)
  if (!message || !Bip322.verify(portable, proof.address, message, proof.signature)) {
    const error = `Send a request for ${env.origin} that the delegation's agent has lately signed.`
    return Response.json({ error }, { status: 401, headers: { ...headers, 'www-authenticate': 'Farebox' } })
  }
  const chain = Envelope.hash.safeParse(rootId).success && (await grantFor(db, rootId, proof.address))
  return chain
    ? Response.json(chain, { headers })
    : Response.json({ error: 'No such delegation is kept for this agent.' }, { status: 404, headers })
}
