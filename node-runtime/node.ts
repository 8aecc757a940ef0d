import type { IncomingMessage, RequestListener } from 'node:http'
import type { Registry } from 'prom-client'
import * as z from 'zod'
import * as Chain from '../sdk/chain/Chain.ts'
import * as DevKeys from '../sdk/chain/DevKeys.ts'
import * as Keys from '../sdk/chain/Keys.ts'
import { loadNativeCrypto } from '../sdk/system/native-crypto.ts'
import { NodeAuthority } from './authority/node-authority.ts'
import { authorityRoutes } from './authority/routes.ts'
import { findOperator, readListing } from './chain/listings.ts'
import { Gate } from './gate/gate.ts'
import { Access } from './http/access.ts'
import { createRouter } from './http/router.ts'
import { createLogger, type Logger } from './log.ts'
import { RunningCalls } from './mcp/running-calls.ts'
import { createMetrics } from './metrics.ts'
import type { NodeOptions, ServiceOptions } from './options.ts'
import { startPayments } from './payments.ts'
import { nodeRoutes } from './routes.ts'
import { type Listing, ServedService } from './served-service.ts'
import { type Settings, settingsSchema } from './settings.ts'
import type { Retirement } from './settler/retirement.ts'
import { startStatus } from './status.ts'
import { openStorage, type Storage } from './store/storage.ts'

/** A node with no socket of its own. */
export interface Node {
  listener: RequestListener
  metrics: Registry
  /** Whether a request carries the operator's token. */
  hasToken(request: IncomingMessage): boolean
  /** Resolves if the store can no longer be written. The node then serves no paid call, and should be restarted. */
  broken: Promise<Error>
  /**
   * Retires the node: it refuses new calls from now on, lets running ones finish, and settles every session that
   * it holds, waiting 2 minutes by default. `close` still follows.
   */
  settleAll(timeoutMs?: number): Promise<Retirement>
  /** Lets running calls finish, then stops. Vouchers stay in the store, to be settled after the next start. */
  close(): Promise<void>
}

export async function createNode(options: NodeOptions): Promise<Node> {
  const settings = settingsSchema.safeParse(options.settings ?? {})
  if (!settings.success) throw new Error(`The node's settings are wrong:\n${z.prettifyError(settings.error)}`)
  if (options.token.length < 16) throw new Error("The node's token must have at least 16 characters.")
  const ids = new Set(options.services.map(({ id }) => id))
  if (ids.size === 0 || ids.size < options.services.length) {
    throw new Error('A node needs at least one service, and each service its own id.')
  }
  const log = options.log ?? createLogger()
  const storage = await openStorage(options, settings.data, log)
  try {
    return await assemble(options, settings.data, storage, log)
  } catch (error) {
    await storage.close()
    throw error
  }
}

async function assemble(
  options: NodeOptions,
  settings: Settings,
  storage: Storage,
  log: Logger,
): Promise<Node> {
  const metrics = createMetrics()
  const crypto = await loadNativeCrypto()
  if (crypto.ecdsa !== 'native')
    log.warn('libsecp256k1 has no build for this platform, so calls will be slower')

  const seller = options.chain && (await connect(options.chain, settings))
  const listingOf = async (service: ServiceOptions): Promise<Listing> =>
    seller ? readListing(seller.chain, seller.operator, service.id) : unlisted(service)
  const services = await Promise.all(
    options.services.map(
      async (service) => new ServedService(await listingOf(service), service.tools, metrics),
    ),
  )

  const authority = new NodeAuthority(options, { storage, crypto, settings })
  const parts = { authority, metrics, settings, log }
  const store = options.store ?? storage.vouchers
  const payments =
    seller &&
    (await startPayments({
      ...parts,
      ...seller,
      crypto,
      store,
      serves: (id) => services.some(({ listing }) => listing.id === id),
      assets: () => services.flatMap(({ listing }) => listing.acceptedAssets),
      async refreshListings() {
        for (const service of services) {
          service.listing = await readListing(seller.chain, seller.operator, service.listing.id)
        }
      },
    }))

  const running = new RunningCalls(store.replicas)
  const gate = new Gate({ ...parts, paid: payments?.calls })
  const access = new Access(settings, options.token, () => services.map(({ listing }) => listing.endpoint))
  const status = startStatus({
    operator: seller?.operator,
    services,
    store,
    hours: storage.hours,
    access,
    metrics,
  })
  const routes = {
    ...status.routes,
    ...nodeRoutes({ ...parts, services, payments, gate, running, access }),
    ...authorityRoutes({ authority, services, access, crypto, chain: seller?.chain }),
  }
  return {
    listener: createRouter(routes, access, log),
    metrics: metrics.registry,
    hasToken: (request) => access.hasToken(request),
    broken: storage.broken,
    async settleAll(timeoutMs = 120_000) {
      await running.drain(settings.drainSeconds * 1000)
      return payments?.settleAll(timeoutMs) ?? { settled: 0, amount: 0n, unsettled: [], uncollected: 0 }
    },
    async close() {
      await running.drain(settings.drainSeconds * 1000)
      await payments?.stop()
      await status.stop()
      await authority.close()
      await storage.close()
    },
  }
}

async function connect({ deployment, hotKey: key }: NonNullable<NodeOptions['chain']>, settings: Settings) {
  const hotKey = Keys.account(await loadNativeCrypto(), key)
  DevKeys.refuse(deployment, hotKey.address)
  const chain = Chain.connect(deployment)
  return { chain, hotKey, operator: await findOperator(chain, hotKey, settings) }
}

function unlisted({ id, endpoint }: ServiceOptions): Listing {
  if (!endpoint)
    throw new Error(`Service ${id} needs an \`endpoint\`, as there is no registry to read it from.`)
  return {
    id,
    endpoint,
    category: 'mcp',
    descriptorURI: '',
    pricePerCall: 0n,
    acceptedAssets: [],
    active: true,
  }
}
