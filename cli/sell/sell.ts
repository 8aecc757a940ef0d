import { resolve } from 'node:path'
import { quote } from 'shell-quote'
import { listTools } from '../../sdk/client/rpc.ts'
import { configOption } from '../options.ts'
import { endpointOf, portOf } from './address.ts'
import type { Flags } from './flags.ts'
import type { Surroundings } from './given-source.ts'
import { planSale } from './plan.ts'
import { readPrices } from './prices.ts'
import { runNode } from './run-node.ts'
import { carryOut } from './sale.ts'
import { readSaved, type Saved } from './saved-config.ts'
import { findSeller } from './seller.ts'
import { whereShown } from './shown.ts'

export async function sell(words: string[], flags: Flags, surroundings: Surroundings): Promise<void> {
  // A mistyped price is better found before a server is downloaded.
  readPrices(flags.price)
  const saved = await readSaved(flags.config)
  const seller = await findSeller(saved, flags, surroundings.env)
  console.log(`Selling on ${seller.market} as ${seller.owner.address}.`)
  const plan = await planSale(words, flags, saved, seller, surroundings)
  const { ids, changed } = await carryOut(plan, flags, saved, seller, surroundings.env)

  const announce = async (): Promise<void> => {
    for (const line of await Promise.all(ids.map((id) => whereShown(seller.market, id)))) console.log(line)
  }
  const command = quote([
    'farebox',
    'node',
    ...(saved.path === resolve(configOption.defaultValue) ? [] : ['--config', saved.path]),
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
  if (plan.source.module) process.stdout.write('', () => process.exit(0))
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
