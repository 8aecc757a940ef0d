import type { NodeConfig } from '../../node-runtime/config.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Service } from '../../sdk/protocol/Service.ts'
import { baseOf, choosePort, endpointOf } from './address.ts'
import type { Flags } from './flags.ts'
import type { Surroundings } from './given-source.ts'
import { type Inspection, inspect, rehearseOne } from './inspection.ts'
import { choosePrices, type Tier, toTiers } from './prices.ts'
import type { Saved } from './saved-config.ts'
import { assertReady, type Seller } from './seller.ts'

/** A service of the config, with its listing on the chain. */
interface Held {
  entry: NodeConfig['services'][number]
  service: Service
}

/** All that a sale will do, checked and agreed. Nothing has been spent yet, and its upstream is closed. */
export interface Plan extends Inspection {
  held: Held[]
  tiers: Tier[]
  port: number
  /** The address at which buyers reach the node. */
  base: string
  /** Whether the config's listings name another address. */
  isMove: boolean
  stake: bigint
}

export function tierOf({ entry, service }: Held): Tier {
  return { service, price: service.pricePerCall, tools: [entry.tools].flat() }
}

export async function planSale(
  words: string[],
  flags: Flags,
  saved: Saved,
  seller: Seller,
  surroundings: Surroundings,
): Promise<Plan> {
  const { ask } = surroundings
  const { chain, isLocal } = seller
  const owned = await Services.ofOperator(chain, seller.owner.address)
  const held = heldAmong(owned, saved, isLocal)

  const inspection = await inspect(words, flags, saved, surroundings)
  const { key, upstream } = inspection
  const earlier = held.filter(({ entry }) => entry.upstream === key).map(tierOf)
  const offered = upstream.tools.map(({ definition }) => definition.name)
  let prices: Map<string, bigint>
  try {
    prices = await choosePrices(offered, earlier, flags, ask)
    await rehearseOne(upstream.only([...prices.keys()])(), flags)
  } finally {
    await upstream.close()
  }
  if (prices.size < offered.length)
    console.log(`Tools not for sale: ${offered.length - prices.size}. Add them with --only or --all.`)

  const before = held[0] && baseOf(held[0].service.endpoint)
  const port = flags.port ?? (await choosePort(saved, isLocal))
  const base = baseOf(
    flags.endpoint ??
      (isLocal
        ? `http://127.0.0.1:${port}`
        : (before ?? (await ask?.text(`The public HTTPS address that reaches port ${port}`)))),
  )

  const tiers = toTiers(prices, earlier)
  const fresh = tiers.filter(({ service }) => !service)
  // A run that was cut short may have listed a service at this node and never written it down.
  const strays = owned.filter(
    (service) =>
      service.endpoint === endpointOf(base, service.id) && !held.some((known) => known.service === service),
  )
  for (const tier of fresh) tier.service = strays.shift()
  const stake = await assertReady(seller, base, Math.max(1, fresh.length))
  const offer = [...new Set(prices.values())].map(Amount.format).join(' and ')
  const question = `${stake > 0n ? `Stake ${Amount.format(stake)} and sell` : 'Sell'} at ${offer} a call, on chain ${chain.deployment.chainId}?`
  if (!isLocal && ask && !(await ask.confirm(question))) throw new Error('Cancelled. Nothing was spent.')
  return { ...inspection, held, tiers, port, base, isMove: base !== before, stake }
}

function heldAmong(owned: Service[], saved: Saved, isLocal: boolean): Held[] {
  return (saved.config?.services ?? []).flatMap((entry) => {
    const service = owned.find(({ id }) => `${id}` === entry.id)
    if (!service && !(isLocal && saved.config?.market))
      throw new Error(
        `Service ${entry.id} in ${saved.path} is not this owner's. Use its owner's key, or another --config.`,
      )
    // A local chain that was started afresh has forgotten it.
    if (!service) console.log(`Service ${entry.id} is no longer on the local chain.`)
    return service ? [{ entry, service }] : []
  })
}
