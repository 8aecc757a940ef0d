import type { Address } from 'viem'
import { units } from '../database.ts'
import type { Service } from '../generated/client.ts'
import { nameOf } from './names.ts'

export interface Link {
  label: string
  /** Always http or https. */
  url: string
}

/** What every list shows of a service. Its name, summary and category are the seller's words. */
export interface Card {
  id: bigint
  name: string
  summary: string | null
  category: string
  endpoint: string
  operator: Address
  price: bigint
  toolCount: number
  /** 0 to 100, weighted by what raters paid. */
  rating: number | null
  ratings: number
  payers: number
  /** Settled calls, and what was paid for them. */
  calls: bigint
  revenue: bigint
  listed: boolean
  live: boolean
  /** Null until the first probe. */
  probedAt: Date | null
  /** 0 to 1, over recent probes. */
  uptime: number | null
  latencyMs: number | null
  /** 0 to 1, of the calls that the marketplace's own agents made. */
  failureRate: number | null
}

export function toCard(service: Service): Card {
  const weight = units(service.ratingWeight)
  return {
    id: service.id,
    name: nameOf(service.id, service.name),
    summary: service.summary,
    category: service.category,
    endpoint: service.endpoint,
    operator: service.operatorAddress as Address,
    price: units(service.price),
    toolCount: service.toolCount,
    rating: weight > 0n ? Number((units(service.ratingSum) * 100n) / weight) / 100 : null,
    ratings: service.ratings,
    payers: service.payers,
    calls: units(service.calls),
    revenue: units(service.revenue),
    listed: service.listed,
    live: service.live,
    probedAt: service.probedAt,
    uptime: service.uptime,
    latencyMs: service.latencyMs,
    failureRate: service.reportedCalls > 0 ? service.reportedFailures / service.reportedCalls : null,
  }
}
