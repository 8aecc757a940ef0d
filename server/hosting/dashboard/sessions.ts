import { TRPCError } from '@trpc/server'
import { type Address, maxInt64 } from 'viem'
import * as Chain from '../../../sdk/chain/Chain.ts'
import * as Service from '../../../sdk/protocol/Service.ts'
import * as Wire from '../../../sdk/protocol/Wire.ts'
import type { Resources } from '../../context.ts'
import { units } from '../../database.ts'
import type { Session } from '../../generated/client.ts'
import { download, parseJson, problemOf, Unreadable } from '../../indexer/download.ts'
import { type KnownNode, outsideFetch, type Reach, readNodes } from './nodes.ts'

const pageSize = 25

export interface OpenSession {
  id: bigint
  serviceId: bigint
  client: Address
  deposit: bigint
  openedAt: Date
  expiresAt: Date
  /** By the chain's clock. Anyone may now send its whole deposit back. */
  isExpired: boolean
}

/** `requested`: with no token to show, the node settles only once the session has been idle for a while. */
export type Settling = 'settled' | 'sent' | 'requested'

/** Newest first. */
export async function openSessions(
  { db, chain }: Resources,
  operator: Address,
  cursor: bigint | undefined,
): Promise<{ sessions: OpenSession[]; next: bigint | undefined }> {
  const [rows, now] = await Promise.all([
    // The planner must not see the operator. For a busy one, it would read the whole market's open sessions.
    db.$queryRaw<Pick<Session, Exclude<keyof OpenSession, 'isExpired'>>[]>`
      SELECT id, "serviceId", client, deposit, "openedAt", "expiresAt" FROM "Session"
      WHERE operator = (SELECT ${operator}::text) AND "closedBlock" IS NULL AND id <= ${cursor ?? maxInt64}
      ORDER BY "closedBlock" DESC, id DESC LIMIT ${pageSize + 1}`,
    Chain.now(chain),
  ])
  return {
    sessions: rows.slice(0, pageSize).map(({ id, serviceId, client, deposit, openedAt, expiresAt }) => ({
      id,
      serviceId,
      client: client as Address,
      deposit: units(deposit),
      openedAt,
      expiresAt,
      isExpired: expiresAt.getTime() <= now * 1000,
    })),
    next: rows[pageSize]?.id,
  }
}

/**
 * Asks the node that holds a session's voucher to settle it. Any other would settle it for nothing, so one that
 * merely serves the service is asked only when every node has answered and none holds it.
 */
export async function settleSession(
  nodes: KnownNode[],
  { id, serviceId }: { id: bigint; serviceId: bigint },
  otherwise?: Reach,
): Promise<Settling> {
  const answered = nodes.flatMap(({ status, ...node }) =>
    typeof status === 'string' ? [] : { ...node, status },
  )
  const serving = answered.filter(({ status }) => status.services.includes(serviceId))
  const node =
    answered.find(({ status }) => status.sessions.some((held) => held.id === id)) ??
    (answered.length === nodes.length && serving.length === 1 ? serving[0] : otherwise)
  if (!node || !URL.canParse(node.url)) throw new Unreadable('it is not a URL')
  const body = await download(node.fetch, Service.route(node.url, 'settle'), {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(node.token && { authorization: `Bearer ${node.token}` }),
    },
    body: JSON.stringify({ sessionId: `${id}` }),
  })
  const { data } = Wire.settleResponse.safeParse(parseJson(body))
  if (!data) throw new Unreadable('it did not answer as a Farebox node')
  return 'txHash' in data ? 'settled' : node.token ? 'sent' : 'requested'
}

export async function settleNow(resources: Resources, operator: Address, id: bigint): Promise<Settling> {
  const { db, env } = resources
  const session = await db.session.findFirst({ where: { id, operator } })
  const service = session && (await db.service.findUnique({ where: { id: session.serviceId } }))
  if (!session || !service) throw new TRPCError({ code: 'NOT_FOUND', message: 'You have no such session.' })
  const unconnected = { url: service.endpoint, fetch: outsideFetch(env) }
  return settleSession(await readNodes(resources, operator), session, unconnected).catch((error: unknown) => {
    throw new TRPCError({
      code: 'BAD_GATEWAY',
      message: `Its node did not settle it: ${problemOf(error)}. Check that the node is running and connected; it keeps its voucher meanwhile.`,
    })
  })
}
