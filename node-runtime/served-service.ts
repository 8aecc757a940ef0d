import { codes, RpcError } from '../sdk/protocol/RpcError.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import type * as Wire from '../sdk/protocol/Wire.ts'
import type { Metrics, ToolMeter } from './metrics.ts'
import type { ServiceOptions } from './options.ts'
import { type Tool, ToolError } from './tools/tool.ts'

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
  readonly #source: () => readonly Tool[]
  readonly #metrics: Metrics
  readonly #tools = new Map<unknown, ServedTool>()
  #offered: readonly Tool[] = []

  constructor(listing: Listing, tools: ServiceOptions['tools'], metrics: Metrics) {
    this.id = listing.id.toString()
    this.listing = listing
    this.#source = typeof tools === 'function' ? tools : () => tools
    this.#metrics = metrics
    this.#follow()
  }

  definitions(): Wire.Tool[] {
    this.#follow()
    return this.#offered.map(({ definition }) => definition)
  }

  tool(name: unknown): ServedTool {
    this.#follow()
    const tool = this.#tools.get(name)
    if (tool) return tool
    const message =
      typeof name === 'string' && name ? `unknown tool: ${name.slice(0, 128)}` : 'missing tool name'
    throw new RpcError(codes.invalidParams, message)
  }

  #follow(): void {
    const offered = this.#source()
    if (offered === this.#offered) return
    // A tool that has gone keeps its name, so that a retry can still fetch the result that was paid for.
    for (const [name, served] of this.#tools)
      this.#tools.set(name, { ...served, tool: withdrawn(served.tool) })
    const names = new Set<string>()
    for (const tool of offered) {
      const { name, annotations } = tool.definition
      if (names.has(name)) throw new Error(`Service ${this.id} has two tools named "${name}".`)
      names.add(name)
      const repeatable = Boolean(annotations?.readOnlyHint || annotations?.idempotentHint)
      this.#tools.set(name, { tool, name, repeatable, meter: this.#metrics.meter(this.id, name) })
    }
    this.#offered = offered
  }
}

function withdrawn({ definition }: Tool): Tool {
  return {
    definition,
    call() {
      throw new ToolError(`${definition.name} is no longer offered`)
    },
  }
}
