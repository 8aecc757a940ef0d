import { TRPCError } from '@trpc/server'
import type { Address } from 'viem'
import * as Deployment from '../../../sdk/protocol/Deployment.ts'
import * as NodeStatus from '../../../sdk/protocol/NodeStatus.ts'
import * as Service from '../../../sdk/protocol/Service.ts'
import { guardedFetch } from '../../../sdk/system/guarded-fetch.ts'
import type { Resources } from '../../context.ts'
import type { Environment } from '../../environment.ts'
import { download, parseJson, problemOf, Unreadable } from '../../indexer/download.ts'
import { type Place, seal, unseal } from '../../secrets.ts'
import { endpointOf, findHosted, refusal, tokenOf } from '../hosted-node.ts'

const mostConnected = 10

/** A way to one of an operator's nodes. `url` is any that `Service.route` takes. */
export interface Reach {
  url: string
  token?: string
  fetch: typeof fetch
}

export interface KnownNode extends Reach {
  isHosted: boolean
  /** What it says, or why it could not be read. */
  status: NodeStatus.NodeStatus | string
}

const guarded = new Map<boolean, typeof fetch>()

/** For URLs that operators wrote. It waits longer than a node does for a settlement. */
export function outsideFetch({ deployment }: Environment): typeof fetch {
  const allowLoopback = Deployment.allowsLoopback(deployment)
  const fetcher = guarded.get(allowLoopback) ?? guardedFetch({ allowLoopback, timeoutMs: 30_000 })
  guarded.set(allowLoopback, fetcher)
  return fetcher
}

async function readStatus({ url, token, fetch }: Reach, operator: Address): Promise<NodeStatus.NodeStatus> {
  const init = { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(10_000) }
  const body = await download(fetch, Service.route(url, 'status'), init).catch((error: Error) => {
    throw error.message.endsWith('HTTP 401') ? new Unreadable('it refused the token') : error
  })
  const { data } = NodeStatus.schema.safeParse(parseJson(body))
  if (!data) throw new Unreadable('it did not answer as a Farebox node')
  if (data.operator !== operator) throw new Unreadable('it does not settle for your wallet')
  return data
}

function placeOf(operator: Address, url: string): Place {
  return ['ConnectedNode', `${operator} ${url}`, 'tokenSecret']
}

/** The operator's hosted node, while it runs, and those that it has connected. */
export async function readNodes({ db, env }: Resources, operator: Address): Promise<KnownNode[]> {
  const [hosted, connected] = await Promise.all([
    findHosted(db, operator),
    db.connectedNode.findMany({ where: { operator }, orderBy: { url: 'asc' } }),
  ])
  const nodes = connected.map(({ url, tokenSecret }) => ({
    url,
    token: unseal(env, placeOf(operator, url), tokenSecret),
    fetch: outsideFetch(env),
    isHosted: false,
  }))
  const listed = hosted?.services.find(({ serviceId }) => serviceId !== null)
  if (env.hosting && hosted && listed && !hosted.settled) {
    nodes.unshift({ url: endpointOf(env, listed), token: tokenOf(env, hosted), fetch, isHosted: true })
  }
  return Promise.all(
    nodes.map(async (node) => ({ ...node, status: await readStatus(node, operator).catch(problemOf) })),
  )
}

/** Keeps a node's token, once the node has accepted it. Any of the node's endpoints names it. */
export async function connectNode(
  { db, env }: Resources,
  operator: Address,
  { url: given, token }: { url: string; token: string },
): Promise<void> {
  const url = Service.route(given, '').replace(/\/?([?#].*)?$/, '')
  if ((await db.connectedNode.count({ where: { operator, url: { not: url } } })) >= mostConnected) {
    throw refusal(`At most ${mostConnected} nodes can be connected. Disconnect one first.`)
  }
  const status = await readStatus({ url, token, fetch: outsideFetch(env) }, operator).catch(problemOf)
  if (typeof status === 'string') {
    throw new TRPCError({ code: 'FORBIDDEN', message: `The node was not connected: ${status}.` })
  }
  const tokenSecret = seal(env, placeOf(operator, url), token)
  await db.connectedNode.upsert({
    where: { operator_url: { operator, url } },
    create: { operator, url, tokenSecret },
    update: { tokenSecret },
  })
}
