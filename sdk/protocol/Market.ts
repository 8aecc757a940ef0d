import * as z from 'zod'
import * as Deployment from './Deployment.ts'
import * as Wire from './Wire.ts'

/** What `GET /api/market` answers. */
export const info = z.object({
  /** The chain, the contracts and the relays. */
  deployment: Deployment.schema,
  /** Absent when this marketplace pays nobody's gas. */
  facilitator: z.url().optional(),
})

export type Info = z.output<typeof info>

/** The query string of `GET /api/tools`. With no `q`, the best ranked come first. */
export const toolQuery = z.object({
  q: z.string().max(1000).default(''),
  service: Wire.uint256.optional(),
  /** A tool's exact name. */
  name: z.string().max(1000).optional(),
  maxPrice: Wire.uint256.optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
  offset: z.coerce.number().int().min(0).max(10_000).default(0),
})

export type ToolQuery = z.output<typeof toolQuery>

/** A live tool. Its words and schemas are the seller's, and its price is a copy: pay by the registry's. */
export const tool = Wire.tool.extend({
  serviceId: Wire.uint256,
  serviceName: z.string(),
  category: z.string(),
  endpoint: z.string(),
  price: Wire.uint256,
  /** 0 to 100, weighted by what raters paid; null until someone has rated it. */
  rating: z.number().nullable(),
  /** Distinct addresses that have paid it. */
  payers: z.int(),
  /** Of the marketplace's probes, which call no tool. */
  latencyMs: z.number().nullable(),
  /** 0 to 1, of the calls that the marketplace's own agents made; null until they have made one. */
  failureRate: z.number().nullable(),
})

export type Tool = z.output<typeof tool>

/** What `GET /api/tools` answers. `next` is the offset of the following page. */
export const toolPage = z.object({ tools: z.array(tool), next: z.int().nullable() })

export type ToolPage = z.output<typeof toolPage>
