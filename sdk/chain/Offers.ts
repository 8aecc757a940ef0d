import { LRUCache } from 'lru-cache'
import type { Address, TypedDataDomain } from 'viem'
import * as X402 from '../protocol/X402.ts'
import type * as Chain from './Chain.ts'
import * as Tills from './Tills.ts'
import * as Token from './Token.ts'

export interface Listing {
  operator: Address
  pricePerCall: bigint
  acceptedAssets: readonly Address[]
}

const domains = new LRUCache<string, TypedDataDomain, () => Promise<TypedDataDomain>>({
  max: 256,
  ttl: 600_000,
  fetchMethod: (_key, _stale, { context: read }) => read(),
})

/**
 * What an x402 client may pay for one call: an offer in each asset that signs as USDC does. There are none when
 * the chain can't be read.
 *
 * @param toolSeconds The longest that the tool may run.
 */
export async function of(
  chain: Chain.Chain,
  listing: Listing,
  toolSeconds: number,
): Promise<X402.Requirement[]> {
  const { chainId } = chain.deployment
  const payTo = Tills.addressOf(chain.deployment, listing.operator)
  const offers = await Promise.allSettled(
    listing.acceptedAssets.map(async (asset) => {
      const domain = await domains.forceFetch(`${chainId}:${asset}`, {
        context: () => Token.domain(chain, asset),
      })
      return X402.requirement({ chainId, asset, domain, price: listing.pricePerCall, payTo, toolSeconds })
    }),
  )
  return offers.flatMap((offer) => (offer.status === 'fulfilled' ? [offer.value] : []))
}
