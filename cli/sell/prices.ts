import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Service } from '../../sdk/protocol/Service.ts'
import type { Questions } from '../questions.ts'
import type { Flags } from './flags.ts'

/** Tools that share a price, and so a service. */
export interface Tier {
  price: bigint
  tools: string[]
  /** The listing that it is, or will take over. */
  service?: Service
}

/** `--price` as typed. The price of every other tool is under the empty name. */
export function readPrices(typed: string[] = []): Map<string, bigint> {
  return new Map(
    typed.map((text) => {
      const at = text.lastIndexOf('=')
      return [text.slice(0, Math.max(0, at)).trim(), Amount.parse(text.slice(at + 1))]
    }),
  )
}

/** Which tools are sold, and for what. What the flags leave open stays as it was; a tool that is new stays unsold. */
export async function choosePrices(
  offered: string[],
  earlier: Tier[],
  flags: Flags,
  ask?: Questions,
): Promise<Map<string, bigint>> {
  const given = readPrices(flags.price)
  const named = [...given.keys()].filter(Boolean)
  const only = flags.only?.flatMap((text) => text.split(',').map((name) => name.trim())).filter(Boolean)
  const unknown = [...named, ...(only ?? [])].find((name) => !offered.includes(name))
  if (unknown)
    throw new Error(`There is no tool named "${unknown}". There are: ${offered.slice(0, 50).join(', ')}.`)

  const before = new Map(earlier.flatMap(({ tools, price }) => tools.map((name) => [name, price] as const)))
  const isOpen = flags.all || (before.size === 0 && (given.has('') || given.size === 0))
  let sold = offered.filter(
    (name) => given.has(name) || (only ? only.includes(name) : isOpen || before.has(name)),
  )
  if (ask && given.size === 0) {
    if (!only && offered.length > 1) sold = await ask.several('Which tools are for sale?', offered, sold)
    given.set('', await ask.price('Price of a call, in dollars', earlier[0]?.price))
    if (sold.length > 1 && (await ask.confirm('Do some tools have another price?'))) {
      for (const name of await ask.several('Which?', sold, []))
        given.set(name, await ask.price(`Price of ${name}`, before.get(name)))
    }
  }
  if (sold.length === 0) throw new Error('None of its tools is chosen. Name some with --only, or give --all.')
  return new Map(
    sold.map((name) => {
      const price = given.get(name) ?? given.get('') ?? before.get(name)
      if (price === undefined)
        throw new Error(
          `${given.size + before.size > 0 ? `${name} has no price` : 'No price was given'}, so nothing was listed. Give one in dollars, such as --price 0.002.`,
        )
      return [name, price]
    }),
  )
}

/** Groups tools by price. Each group keeps the listing that it most resembles; one left over gets no tools. */
export function toTiers(prices: Map<string, bigint>, earlier: Tier[]): Tier[] {
  const tiers = [...new Set(prices.values())].map(
    (price): Tier => ({ price, tools: [...prices.keys()].filter((name) => prices.get(name) === price) }),
  )
  const likeness = (tier: Tier, old: Tier): number =>
    2 * tier.tools.filter((name) => old.tools.includes(name)).length + Number(tier.price === old.price)
  const pairs = tiers.flatMap((tier) => earlier.map((old) => ({ tier, old, score: likeness(tier, old) })))
  const free = new Set(earlier)
  for (const { tier, old } of pairs.sort((a, b) => b.score - a.score)) {
    if (!tier.service && free.delete(old)) tier.service = old.service
  }
  return [...tiers, ...[...free].map((old) => ({ ...old, tools: [] }))]
}
