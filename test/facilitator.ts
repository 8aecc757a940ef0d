import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { serve } from '@hono/node-server'
import type { Chain } from '../sdk/chain/Chain.ts'
import * as DevKeys from '../sdk/chain/DevKeys.ts'
import * as Facilitator from '../sdk/chain/Facilitator.ts'
import type { Database } from '../server/database.ts'
import { type Options, startFacilitator } from '../server/facilitator/facilitator.ts'

/** A fetch handler on a free loopback port. */
export async function listen(fetch: (request: Request) => Promise<Response>) {
  const server = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false }) as Server
  await once(server, 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}

/** The real facilitator over HTTP, with a client for it. */
export async function serveFacilitator(chain: Chain, db: Database, options: Partial<Options> = {}) {
  const key = options.key ?? DevKeys.key(chain.deployment, 'facilitator')
  const facilitator = startFacilitator({ chain, db, key, ...options })
  const server = await listen(facilitator.handle)
  const url = `${server.url}/api/facilitator`
  return {
    url,
    client: Facilitator.client(chain, { url }),
    async stop() {
      await facilitator.stop()
      await server.stop()
    },
  }
}
