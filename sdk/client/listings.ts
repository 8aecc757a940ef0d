import { LRUCache } from 'lru-cache'
import type { Chain } from '../chain/Chain.ts'
import * as Services from '../chain/Services.ts'
import type { Service } from '../protocol/Service.ts'
import { CallError } from './call-error.ts'

/** Looks a service up in the registry. A deposit asks for a `fresh` copy; a call makes do with a recent one. */
export type Listings = (id: bigint, options?: { fresh: true }) => Promise<Service>

export function createListings(chain: Chain): Listings {
  const cache = new LRUCache<bigint, Service>({
    max: 1000,
    ttl: 30_000,
    // An open session needs no chain, so an RPC that is down stops no call on one.
    allowStaleOnFetchRejection: true,
    fetchMethod: (id) => Services.get(chain, id),
  })
  return async (id, options) => {
    const service = options ? await Services.get(chain, id) : await cache.fetch(id)
    if (!service) throw new CallError('unknown-service', `There is no service ${id}. Nothing was charged.`)
    if (options) cache.set(id, service)
    return service
  }
}
