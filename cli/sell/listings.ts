import * as Chain from '../../sdk/chain/Chain.ts'
import * as Listing from '../../sdk/chain/Listing.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import * as Descriptor from '../../sdk/protocol/Descriptor.ts'
import type { Service } from '../../sdk/protocol/Service.ts'
import { endpointOf } from './address.ts'
import type { Flags } from './flags.ts'
import type { Tier } from './prices.ts'
import type { Seller } from './seller.ts'

/** Brings a tier's listing up to date, sending only what differs. Words that no flag changes stay as they are. */
export async function publishTier(
  { chain, owner, hotKey }: Seller,
  { price, tools, service }: Tier,
  {
    base,
    about,
    flags,
  }: { base: string; about: Descriptor.Descriptor; flags: Pick<Flags, 'name' | 'summary' | 'category'> },
): Promise<Service> {
  if (service && tools.length === 0) {
    if (service.active) {
      await Chain.send(chain, owner, Services.setActiveCall(chain, service.id, false))
      console.log(`Service ${service.id} has no tools left, and is paused.`)
    }
    return service
  }
  const [, json = ''] = /^data:application\/json,(.*)$/s.exec(service?.descriptorURI ?? '') ?? []
  const held: Partial<Descriptor.Descriptor> | undefined = attempt(() => JSON.parse(decodeURIComponent(json)))
  const { uri, hash } =
    service?.descriptorURI && !flags.name && !flags.summary
      ? { uri: service.descriptorURI, hash: service.descriptorHash }
      : Descriptor.inline({
          ...held,
          name: flags.name ?? held?.name ?? about.name,
          summary: flags.summary ?? held?.summary ?? about.summary,
        })
  const listed = await Listing.publish(chain, {
    owner,
    hotKey,
    isSame: ({ id }) => id === service?.id,
    category: flags.category?.trim() ?? service?.category ?? 'mcp:tools',
    endpoint: (id) => endpointOf(base, id),
    pricePerCall: price,
    descriptorURI: uri,
    descriptorHash: hash,
    acceptedAssets: service?.acceptedAssets,
  })
  const was = service && service.pricePerCall !== price ? ` (was ${Amount.format(service.pricePerCall)})` : ''
  console.log(
    `Service ${listed.id}${service ? '' : ' (new)'}: ${tools.length} ${tools.length === 1 ? 'tool' : 'tools'} at ${Amount.format(price)} a call${was}.`,
  )
  return listed
}
