import { join } from 'node:path'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Flags } from './flags.ts'
import { publishTier } from './listings.ts'
import { type Plan, tierOf } from './plan.ts'
import { type Saved, storeSecrets, writeConfig, writeJson } from './saved-config.ts'
import type { Seller } from './seller.ts'

export interface Sale {
  ids: bigint[]
  /** Whether a running node has to be restarted. */
  changed: boolean
}

/** Sends the listings. The config is written after each, so that a run that is cut short can be repeated. */
export async function carryOut(
  { key, name, source, upstream, held, tiers, port, base, isMove, stake }: Plan,
  flags: Flags,
  saved: Saved,
  seller: Seller,
  env: NodeJS.ProcessEnv,
): Promise<Sale> {
  const { chain, market } = seller
  const secured = storeSecrets(saved, key, source, env)
  const own = join(saved.folder, 'deployment.json')
  const deployment = saved.config?.deployment ?? own
  if (deployment === own) writeJson(own, chain.deployment)
  const fields = {
    version: 1,
    market,
    deployment,
    data: saved.config?.data ?? saved.folder,
    port,
    upstreams: { ...saved.config?.upstreams, [key]: secured.source },
  }
  const services = new Map(held.map(({ entry }) => [entry.id, entry]))
  const sale: Sale = { ids: [], changed: secured.changed }
  for (const tier of tiers) {
    const about = {
      name,
      summary: upstream.about.summary || `Tools: ${tier.tools.slice(0, 8).join(', ').slice(0, 200)}.`,
    }
    const { id } = await publishTier(seller, tier, { base, about, flags })
    services.set(`${id}`, { ...services.get(`${id}`), id: `${id}`, upstream: key, tools: tier.tools })
    if (writeConfig(saved.path, { ...fields, services: [...services.values()] })) sale.changed = true
    if (tier.tools.length > 0) sale.ids.push(id)
  }
  // The node's other listings move with it.
  for (const other of isMove ? held : []) {
    if (other.entry.upstream === key || !other.service.active) continue
    await publishTier(seller, tierOf(other), { base, about: { name, summary: '' }, flags: {} })
  }
  if (stake > 0n) console.log(`Staked ${Amount.format(stake)}.`)
  console.log(
    `${sale.changed ? 'Wrote' : 'No change to'} ${saved.path}. Keys and secrets are in ${saved.folder}.`,
  )
  if (source.command)
    console.log('The command runs as you, and all buyers share its one process and its state.')
  if (source.module) console.log('A node loads the module as it starts, so restart it after an edit.')
  return sale
}
