import { codes, RpcError } from '../sdk/protocol/RpcError.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import type * as Wire from '../sdk/protocol/Wire.ts'
import type { Metrics, ToolMeter } from './metrics.ts'
import type { Tool } from './tools/tool.ts'

export type Listing = Omit<Service, 'operator' | 'descriptorHash'>

export interface ServedTool {
  tool: Tool
  name: string
  /** Whether a call that a crash cut short may run again. */
  repeatable: boolean
  meter: ToolMeter
}

/** A listing and the tools behind it. */
export class ServedService {
  readonly id: string
  /** Follows the registry. */
  listing: Listing
  readonly #tools = new Map<unknown, ServedTool>()

  constructor(listing: Listing, tools: readonly Tool[], metrics: Metrics) {
    this.id = listing.id.toString()
    this.listing = listing
    for (const tool of tools) {
      const { name, annotations } = tool.definition
      if (this.#tools.has(name)) throw new Error(`Service ${this.id} has two tools named "${name}".`)
      const repeatable = Boolean(annotations?.readOnlyHint || annotations?.idempotentHint)
      this.#tools.set(name, { tool, name, repeatable, meter: metrics.meter(this.id, name) })
    }
  }

  definitions(): Wire.Tool[] {
    return [...this.#tools.values()].map(({ tool }) => tool.definition)
  }

  tool(name: unknown): ServedTool {
    const tool = this.#tools.get(name)
    if (tool) return tool
    const message =
      typeof name === 'string' && name ? `unknown tool: ${name.slice(0, 128)}` : 'missing tool name'
    throw new RpcError(codes.invalidParams, message)
  }
}
