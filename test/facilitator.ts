import type { Chain } from '../sdk/chain/Chain.ts'
import * as DevKeys from '../sdk/chain/DevKeys.ts'
import * as Facilitator from '../sdk/chain/Facilitator.ts'
import type { Database } from '../server/database.ts'
import { type Options, startFacilitator } from '../server/facilitator/facilitator.ts'
import { listen } from './loopback.ts'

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
