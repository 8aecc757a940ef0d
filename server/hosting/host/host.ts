import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import superjson from 'superjson'
import type { Address } from 'viem'
import {
  createBoundedServer,
  createJobPool,
  createLogger,
  HttpError,
  type Logger,
  readJson,
  sendJson,
} from '../../../node-runtime/index.ts'
import * as Deployment from '../../../sdk/protocol/Deployment.ts'
import { codes } from '../../../sdk/protocol/RpcError.ts'
import type { Guard } from '../../../sdk/system/guard.ts'
import type { Resources } from '../../context.ts'
import { SecretError, unseal } from '../../secrets.ts'
import { questionPlace } from '../ask-host.ts'
import { hostingOf, withServices } from '../hosted-node.ts'
import { type Quotas, quotas as standardQuotas } from '../quotas.ts'
import { type Desk, openDesk } from './desk.ts'
import { openFolder } from './folder.ts'
import { upstreamFetch } from './supply.ts'
import { Tenant } from './tenant.ts'

export interface HostOptions {
  quotas?: Partial<Quotas>
  /** By default, loopback is allowed only where the deployment allows it. */
  guard?: Guard
  /** 64 by default, and 0 on the local chain, which makes no block unasked. */
  finalityBlocks?: number
  log?: Logger
}

export interface Host {
  /** Reads what operators want and sets each tenant to work on it. It gives their steps, none of which rejects. */
  step(): Promise<Promise<void>[]>
  close(): Promise<void>
}

/** Many operators' nodes in one process, each service under `/n/<its id>/`. */
export async function startHost(resources: Resources, options: HostOptions = {}): Promise<Host> {
  const { db, env } = resources
  const { url, data, port, address } = hostingOf(env)
  if (!data) throw new Error("Set FAREBOX_HOST_DATA to the folder that keeps hosted nodes' vouchers.")
  const isLocal = Deployment.isLocal(env.deployment)
  const {
    guard = { allowLoopback: Deployment.allowsLoopback(env.deployment) },
    finalityBlocks = isLocal ? 0 : 64,
    log = createLogger(),
  } = options
  const quotas = { ...standardQuotas, ...options.quotas }
  const fetch = upstreamFetch(guard, quotas.upstreamBytes)
  const dataId = await openFolder(db, data)
  const parts = { ...resources, fetch, pool: createJobPool(), log, data, dataId, quotas, finalityBlocks }
  const desk = openDesk(resources, parts.pool, {
    allowLoopback: guard.allowLoopback,
    maxBytes: quotas.upstreamBytes,
  })
  /** By hot key, which is new each time that an operator comes back. */
  const tenants = new Map<string, Tenant>()
  let routes = new Map<string, { tenant: Tenant; serviceId: bigint }>()
  const prefix = new URL(url).pathname.replace(/\/$/, '')

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const question = unseal(env, questionPlace, String(await readJson(request, 64 * 1024)))
    const { name, operator, input } = JSON.parse(question) as {
      name: keyof Desk
      operator: Address
      input: [never]
    }
    sendJson(response, 200, superjson.serialize(await desk[name](operator, ...input)))
  }

  async function dispatch(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url: given = '' } = request
    const path = given.startsWith(`${prefix}/`) ? given.slice(prefix.length) : given
    if (path === '/live') return void response.end()
    if (path === '/desk') return answer(request, response)
    const [, id = '', rest = ''] = /^\/n\/(\w+)(\/.*)$/s.exec(path) ?? []
    const route = routes.get(id)
    if (!route) throw new HttpError(404, 'no service is hosted here')
    request.url = /^\/(mcp|x402)\b/.test(rest) ? `/s/${route.serviceId}${rest}` : rest
    return route.tenant.serve(request, response)
  }

  function refuse(error: unknown, response: ServerResponse): void {
    const known = error instanceof SecretError ? new HttpError(401, 'only the web app may ask') : error
    if (!(known instanceof HttpError)) log.error({ err: error }, 'a request to the host failed')
    const { status, message } =
      known instanceof HttpError ? known : { status: 500, message: 'internal error' }
    if (response.headersSent) return void response.destroy()
    response.setHeader('access-control-allow-origin', '*')
    // A buyer's client takes this code to mean that nothing ran, and tries again.
    const isBusy = status === 429 || status === 503
    const busy = { jsonrpc: '2.0', id: null, error: { code: codes.busy, message } }
    sendJson(response, status, isBusy ? busy : { error: message })
  }

  const server = createBoundedServer(
    (request, response) => dispatch(request, response).catch((error: unknown) => refuse(error, response)),
    30,
  )

  async function step(): Promise<Promise<void>[]> {
    await db.$executeRaw`
      UPDATE "HostedService" h SET "serviceId" = listed.id FROM (
        SELECT h.id AS hosted, min(s.id) AS id FROM "HostedService" h
        JOIN "Service" s ON s."operatorAddress" = h.operator AND s.endpoint LIKE '%/n/' || h.id || '/mcp'
        GROUP BY h.id
      ) listed WHERE listed.hosted = h.id AND h."serviceId" IS DISTINCT FROM listed.id`
    const nodes = await db.hostedNode.findMany({
      where: { OR: [{ goal: { not: 'serving' } }, { services: { some: { serviceId: { not: null } } } }] },
      include: withServices,
    })
    const operators = await db.operator.findMany({
      where: { address: { in: nodes.map(({ operator }) => operator) } },
      select: { address: true, hotKey: true },
    })
    const hotKeys = new Map(operators.map((operator) => [operator.address, operator.hotKey]))
    const gone = new Map(tenants)
    routes = new Map()
    const steps = nodes.map((node) => {
      const tenant = tenants.get(node.hotKey) ?? new Tenant(parts, node)
      tenants.set(node.hotKey, tenant)
      gone.delete(node.hotKey)
      for (const { id, serviceId } of node.services)
        if (serviceId !== null) routes.set(id, { tenant, serviceId })
      return tenant.step(node, hotKeys.get(node.operator) === node.hotKey)
    })
    for (const hotKey of gone.keys()) tenants.delete(hotKey)
    return [...steps, ...[...gone.values()].map(close)]
  }

  function close(tenant: Tenant): Promise<void> {
    return tenant.close().catch((error: unknown) => log.error({ err: error }, 'a hosted node did not close'))
  }

  // Before it listens, so that no buyer is told that a service is gone.
  await step()
  const host: Host = {
    step,
    async close() {
      const closed = once(server.close(), 'close')
      await Promise.all([...tenants.values()].map(close))
      await parts.pool.close()
      server.closeAllConnections()
      await closed
    },
  }
  await once(server.listen({ port, host: address, backlog: 4096 }), 'listening').catch(
    async (error: unknown) => {
      await host.close()
      throw error
    },
  )
  return host
}

/** Runs the host until `signal` aborts. Vouchers stay in their stores, to be settled after the next start. */
export async function runHost(resources: Resources, signal: AbortSignal): Promise<void> {
  if (!resources.env.hosting)
    throw new Error('Set FAREBOX_HOST_URL to the URL at which buyers reach the host.')
  const log = createLogger()
  const host = await startHost(resources, { log })
  log.info({ port: resources.env.hosting.port }, 'host is listening')
  while (!signal.aborted) {
    await host.step().catch((error: unknown) => log.error({ err: error }, 'tenants could not be read'))
    await sleep(500, undefined, { signal }).catch(() => {})
  }
  await host.close()
}
