import type { Address } from 'viem'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as Offers from '../../sdk/chain/Offers.ts'
import type * as X402 from '../../sdk/protocol/X402.ts'
import type { Listing } from '../served-service.ts'
import type { Settings } from '../settings.ts'
import { unavailable } from './refusals.ts'

export interface OfferParts {
  chain: Chain
  operator: Address
  settings: Settings
}

/** What the node asks an x402 client to pay. Rejects with an `RpcError` when it can take nothing. */
export async function offersOf(
  { chain, operator, settings }: OfferParts,
  listing: Listing,
): Promise<X402.Requirement[]> {
  if (!listing.active) throw unavailable('this service is not on sale')
  const offers = await Offers.of(chain, { ...listing, operator }, settings.toolTimeoutSeconds)
  if (offers.length === 0) throw unavailable("the signing domain of this service's token could not be read")
  return offers
}
