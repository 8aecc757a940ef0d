import { join, resolve } from 'node:path'
import { quote } from 'shell-quote'
import * as Services from '../../sdk/chain/Services.ts'
import { listTools } from '../../sdk/client/rpc.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { baseOf, choosePort, endpointOf, portOf } from './address.ts'
import type { Flags } from './flags.ts'
import type { Surroundings } from './given-source.ts'
import { inspect, rehearseOne } from './inspection.ts'
import { publishTier } from './listings.ts'
import { choosePrices, readPrices, type Tier, toTiers } from './prices.ts'
import { runNode } from './run-node.ts'
import { readSaved, type Saved, storeSecrets, writeConfig, writeJson } from './saved-config.ts'
import { assertReady, findSeller, type Seller } from './seller.ts'
import { whereShown } from './shown.ts'

interface Sale {
  ids: bigint[]
  /** Whether a running node has to be restarted. */
  changed: boolean
  /** Whether the seller's own code was loaded into this process. */
  isModule: boolean
}

export async function sell(words: string[], flags: Flags, surroundings: Surroundings): Promise<void> {
  // A mistyped price is better found before a server is downloaded.
  readPrices(flags.price)
  const saved = await readSaved(flags.config)
  const seller = await findSeller(saved, flags, surroundings.env)
  console.log(`Selling on ${seller.market} as ${seller.owner.address}.`)
  const { ids, changed, isModule } = await list(words, flags, saved, seller, surroundings)

  const announce = async (): Promise<void> => {
    for (const line of await Promise.all(ids.map((id) => whereShown(seller.market, id)))) console.log(line)
  }
  const command = quote([
    'farebox',
    'node',
    ...(saved.path === resolve('farebox-node.json') ? [] : ['--config', saved.path]),
  ])
  const isRunning = await answers(saved)
  if (!isRunning && flags.start) {
    console.log(`Starting the node. Ctrl-C stops it, and this starts it again: ${command}`)
    await runNode(saved.path, surroundings.env, announce)
    process.exit(0)
  }
  if (isRunning && !changed) await announce()
  else {
    for (const id of ids) console.log(`Listed: ${seller.market}/services/${id}`)
    console.log(
      isRunning
        ? `The running node has the old config. Stop it, and run: ${command}`
        : `Buyers can call it once you run: ${command}`,
    )
  }
  // The module may have left a timer or a socket open.
  if (isModule) process.stdout.write('', () => process.exit(0))
}

async function answers({ config }: Saved): Promise<boolean> {
  if (!config) return false
  const asked = config.services.map(({ id }) =>
    listTools(fetch, endpointOf(`http://127.0.0.1:${portOf(config)}`, BigInt(id)), 3000),
  )
  return Promise.any(asked).then(
    () => true,
    () => false,
  )
}

async function list(
  words: string[],
  flags: Flags,
  saved: Saved,
  seller: Seller,
  surroundings: Surroundings,
): Promise<Sale> {
  const { ask, env } = surroundings
  const { chain, isLocal, market } = seller
  const owned = await Services.ofOperator(chain, seller.owner.address)
  const held = (saved.config?.services ?? []).flatMap((entry) => {
    const service = owned.find(({ id }) => `${id}` === entry.id)
    if (!service && !(isLocal && saved.config?.market))
      throw new Error(
        `Service ${entry.id} in ${saved.path} is not this owner's. Use its owner's key, or another --config.`,
      )
    // A local chain that was started afresh has forgotten it.
    if (!service) console.log(`Service ${entry.id} is no longer on the local chain.`)
    return service ? [{ entry, service }] : []
  })

  const { key, name, source, upstream } = await inspect(words, flags, saved, surroundings)
  const earlier = held.flatMap(({ entry, service }): Tier[] =>
    entry.upstream === key ? [{ service, price: service.pricePerCall, tools: [entry.tools].flat() }] : [],
  )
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
  const plan = `${stake > 0n ? `Stake ${Amount.format(stake)} and send` : 'Send'} the listings on chain ${chain.deployment.chainId}?`
  if (!isLocal && ask && !(await ask.confirm(plan))) throw new Error('Cancelled. Nothing was spent.')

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
  const sale: Sale = { ids: [], changed: secured.changed, isModule: source.module !== undefined }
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
  for (const { entry, service } of base === before ? [] : held) {
    if (entry.upstream === key || !service.active) continue
    const tier = { service, price: service.pricePerCall, tools: [entry.tools].flat() }
    await publishTier(seller, tier, { base, about: { name, summary: '' }, flags: {} })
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
