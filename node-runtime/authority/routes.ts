import type { IncomingMessage, ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as AuditRequest from '../../sdk/protocol/AuditRequest.ts'
import type { Crypto } from '../../sdk/protocol/Crypto.ts'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import * as Service from '../../sdk/protocol/Service.ts'
import { toJsonLines } from '../../sdk/system/audit-log.ts'
import { Allowance } from '../allowance.ts'
import type { Access } from '../http/access.ts'
import { readJson } from '../http/bodies.ts'
import { HttpError, sendJson } from '../http/messages.ts'
import type { Handler, Routes } from '../http/router.ts'
import type { ServedService } from '../served-service.ts'
import type { NodeAuthority } from './node-authority.ts'
import { ownRecords, proveReader } from './own-records.ts'

export interface AuthorityRouteParts {
  authority: NodeAuthority
  services: readonly ServedService[]
  access: Access
  crypto: Crypto
  chain: Chain | undefined
}

const largestBody = 1024 * 1024
/** Each is for one source address, and for a minute. */
const perMinute = { registrations: 1200, strayRevocations: 600, exports: 60 }
/** Each export reads the whole log. */
const mostReaders = 4

export function authorityRoutes(parts: AuthorityRouteParts): Routes {
  const { authority, services, access } = parts
  const { delegations } = authority
  const registrations = limiter(perMinute.registrations)
  const strayRevocations = limiter(perMinute.strayRevocations)
  const exports = limiter(perMinute.exports)
  let readers = 0

  return {
    '/delegations': {
      POST: answering(async (body, request) => {
        registrations(request)
        const { leaf } = await delegations.register(body)
        return { id: leaf.id, expires_at: leaf.envelope.expires_at }
      }),
    },
    '/revocations': {
      POST: answering(async (body, request) => {
        // Behind a proxy all share one source, and junk must not use up the right to stop a working agent.
        const { delegation_id: named } = Object(body)
        const isKnown = typeof named === 'string' && named.length === 64 && (await delegations.find(named))
        if (!isKnown) strayRevocations(request)
        const { id, delegation_id } = await delegations.revoke(body)
        return { id, delegation_id }
      }),
    },
    '/audit': {
      async GET(request, response) {
        if (access.hasToken(request)) return sendRecords(response, authority.records())
        const proof = AuditRequest.parse(request.headers.authorization, Date.now())
        if (proof) exports(request)
        const urls = new Set(services.map(({ listing }) => Service.route(listing.endpoint, 'audit')))
        const reader = proof && (await proveReader(proof, [...urls], parts))
        if (!reader) {
          response.setHeader('www-authenticate', 'Bearer, Farebox')
          throw new HttpError(
            401,
            "send the node's token, or a request lately signed by a principal or payer",
          )
        }
        if (readers === mostReaders) throw new HttpError(429, 'other exports are running; try again shortly')
        readers++
        await sendRecords(response.setTimeout(120_000), ownRecords(authority, reader)).finally(
          () => readers--,
        )
      },
    },
  }
}

async function sendRecords(response: ServerResponse, records: AsyncIterable<unknown>): Promise<void> {
  response.writeHead(200, { 'content-type': 'application/x-ndjson', 'cache-control': 'no-store' })
  await pipeline(toJsonLines(records), response)
}

/** A refusal is a 403 in the form that a call's has. */
function answering(act: (body: unknown, request: IncomingMessage) => Promise<object>): Handler {
  return async (request, response) => {
    try {
      sendJson(response, 200, await act(await readJson(request, largestBody), request))
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      sendJson(response, 403, { error })
    }
  }
}

function limiter(uses: number): (request: IncomingMessage) => void {
  const allowance = new Allowance(uses, 60_000)
  return ({ socket: { remoteAddress = '' } }) => {
    if (!allowance.take(remoteAddress)) throw new HttpError(429, `this route takes ${uses} requests a minute`)
  }
}
