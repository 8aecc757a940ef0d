import type { Address } from 'viem'
import * as z from 'zod'
import * as Offers from '../../sdk/chain/Offers.ts'
import * as Bazaar from '../../sdk/protocol/Bazaar.ts'
import { address } from '../../sdk/protocol/Deployment.ts'
import * as X402 from '../../sdk/protocol/X402.ts'
import type { Resources } from '../context.ts'
import { Prisma, units } from '../database.ts'
import { findTools } from './find-tools.ts'
import { understand } from './query.ts'
import { readTools, toWireTool } from './tool-search.ts'

type Market = Pick<Resources, 'db' | 'chain'>

const position = z.coerce.number().int().min(0).max(1_000_000).default(0)

const filters = z.object({
  type: z.string().optional(),
  payTo: address.optional(),
  scheme: z.string().optional(),
  network: z.string().optional(),
  extensions: z.string().optional(),
  limit: z.coerce
    .number()
    .int()
    .min(1)
    .default(20)
    .transform((limit) => Math.min(limit, 100)),
})

type Filters = z.output<typeof filters>

export const listQuery = filters.extend({ offset: position })
export const searchQuery = filters.extend({ query: z.string().max(1000), cursor: position })

/** A node's default. Its own challenge has the last word. */
const toolSeconds = 300
/** What a Bazaar allows in a service's name and its tags. */
const label = /^[\x20-\x7e]{1,32}$/

/** Every live, paid tool, best ranked first, once for each transport. */
export async function listResources(market: Market, input: z.output<typeof listQuery>): Promise<object> {
  const { limit, offset } = input
  const filter = conditionOf(market, input)
  const [{ entries }, [{ tools }]] = await Promise.all([
    findEntries(market, input, filter, '', offset),
    market.db.$queryRaw<[{ tools: number }]>`
      SELECT coalesce(sum("toolCount"), 0)::int AS tools FROM "Service" s WHERE ${filter}`,
  ])
  return {
    x402Version: 2,
    items: entries,
    pagination: { limit, offset, total: tools * typesOf(input).length },
  }
}

export async function searchResources(market: Market, input: z.output<typeof searchQuery>): Promise<object> {
  const { query, limit, cursor } = input
  const { entries, more } = await findEntries(market, input, conditionOf(market, input), query, cursor)
  const pagination = { limit, cursor: more ? `${cursor + limit}` : null }
  return { x402Version: 2, resources: entries, partialResults: more, pagination }
}

function typesOf({ type }: Filters): Bazaar.Type[] {
  return Bazaar.types.filter((each) => type === undefined || each === type)
}

function conditionOf({ chain: { deployment } }: Market, input: Filters): Prisma.Sql {
  const network = X402.network(deployment.chainId)
  const served = { scheme: 'exact', network, extensions: 'bazaar' }
  const asked = { ...served, ...input }
  const isOurs =
    asked.scheme === served.scheme && asked.network === network && asked.extensions === served.extensions
  if (!isOurs || typesOf(input).length === 0) return Prisma.sql`false`
  const onSale = Prisma.sql`s.listed AND s.live AND s.price > 0`
  if (!input.payTo) return onSale
  return Prisma.sql`${onSale} AND s."operatorAddress" = (SELECT address FROM "Operator" WHERE till = ${input.payTo})`
}

async function findEntries(
  { db, chain }: Market,
  input: Filters,
  filter: Prisma.Sql,
  words: string,
  offset: number,
): Promise<{ entries: object[]; more: boolean }> {
  const types = typesOf(input)
  if (types.length === 0) return { entries: [], more: false }
  const [first, end] = [Math.floor(offset / types.length), offset + input.limit]
  const keys = await findTools(db, {
    services: filter,
    query: await understand(db, words),
    offset: first,
    limit: Math.ceil(end / types.length) + 1 - first,
  })
  const { tools, services } = await readTools(db, keys)
  const skipped = offset - first * types.length
  const page = tools
    .flatMap((tool) => types.map((type) => ({ tool, type })))
    .slice(skipped, skipped + input.limit)

  const entries = page.map(async ({ tool, type }) => {
    const service = services.find(({ id }) => id === tool.serviceId)
    if (!service) return []
    const listing = {
      operator: service.operatorAddress as Address,
      pricePerCall: units(service.price),
      acceptedAssets: service.assets as Address[],
    }
    const accepts = await Offers.of(chain, listing, toolSeconds)
    if (accepts.length === 0) return []
    const { resource, extensions } = Bazaar.describe(service.endpoint, toWireTool(tool), type)
    const { url, ...about } = resource
    return {
      resource: url,
      type,
      x402Version: 2,
      accepts,
      lastUpdated: (service.probedAt ?? service.createdAt).toISOString(),
      ...about,
      serviceName: label.test(service.name ?? '') ? service.name : undefined,
      tags: [service.category].filter((tag) => label.test(tag)),
      extensions,
    }
  })
  return { entries: (await Promise.all(entries)).flat(), more: (first + keys.length) * types.length > end }
}
