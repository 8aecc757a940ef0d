import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { Arguments, CallOptions, Receipt } from '../client/call.ts'
import { CallError } from '../client/call-error.ts'
import type { Client } from '../client/client.ts'
import type { Json } from '../client/journal.ts'
import type { Timing } from '../client/timing.ts'
import type * as Market from '../protocol/Market.ts'
import { fileJournal } from '../system/file-journal.ts'
import { type Buyer, openBuyer } from './buyer.ts'
import { type Catalogue, createCatalogue } from './catalogue.ts'
import type { Pairing } from './pairing.ts'
import { readArguments } from './tool-arguments.ts'
import { createToolMemory, type ToolMemory } from './tool-memory.ts'
import { schemaText } from './tool-schema.ts'
import { describeTool } from './wording.ts'

export interface ShopTiming extends Timing {
  /** How long a service's entry in the market is trusted before it is read again. */
  catalogue: number
}

/** Finding and buying by name, as the bridge and the shell commands both do it. */
export interface Shop {
  catalogue: Catalogue
  memory: ToolMemory
  /** Throws `UnpairedError` until the owner has approved a budget. */
  buyer(): Promise<Buyer>
  /** Leaves out what the budget or its delegation doesn't cover, and services that are being avoided. */
  offered(tools: Market.Tool[]): Promise<Market.Tool[]>
  buy(tool: Market.Tool, args: unknown, options: CallOptions): Promise<Receipt & { left: bigint | undefined }>
  /** Settles the sessions that this process used last. */
  close(): Promise<void>
}

export function openShop(home: string, pairing: Pairing, timing: Partial<ShopTiming> = {}): Shop {
  const { chainId, contracts } = pairing.deployment
  const journal = fileJournal<Json>(join(home, 'tools'))
  const memory = createToolMemory(journal, `${chainId}/${contracts.serviceRegistry}`)
  let opening: Promise<Buyer> | undefined
  let openedWith: number | undefined
  let retiring: Promise<unknown> = Promise.resolve()

  /** A buyer keeps the delegation that it was opened with, so another delegation takes a new buyer. */
  function retire(): void {
    retiring = Promise.allSettled([retiring, opening?.then(({ client }) => client.close())])
    opening = undefined
  }

  function buyer(): Promise<Buyer> {
    const delegations = statSync(join(home, 'delegations'), { throwIfNoEntry: false })?.mtimeMs
    if (opening && delegations !== openedWith) retire()
    openedWith = delegations
    opening ??= openBuyer(home, timing).catch((error: unknown) => {
      opening = undefined
      throw error
    })
    return opening
  }

  /** The owner may have tied the budget to a delegation since this process started. */
  async function call(tool: Market.Tool, args: Arguments, options: CallOptions): Promise<Receipt> {
    const { client, stamper } = await buyer()
    try {
      return await client.call(tool.serviceId, tool.name, args, options)
    } catch (error) {
      const isRefused = error instanceof CallError && error.code === 'not-allowed' && error.atRisk === 0n
      const named = isRefused && (await client.limits())?.delegationId
      if (!named || named === stamper?.delegationId) throw error
      retire()
      return (await buyer()).client.call(tool.serviceId, tool.name, args, options)
    }
  }

  return {
    catalogue: createCatalogue(pairing.market, timing.catalogue ?? 15_000),
    memory,
    buyer,
    async offered(tools) {
      // Looking costs nothing, so it goes on with no budget and with no chain.
      const paying = await buyer().catch(() => undefined)
      if (!paying) return tools
      const { client, stamper } = paying
      const [limits, avoided] = await Promise.all([client.limits().catch(() => undefined), client.avoided()])
      return tools.filter(
        ({ serviceId, endpoint, name, price }) =>
          !avoided.some((avoidance) => avoidance.serviceId === serviceId) &&
          stamper?.admits(endpoint, name) !== false &&
          (!limits ||
            price === 0n ||
            (price <= limits.topPrice &&
              (limits.services.length === 0 || limits.services.includes(serviceId)))),
      )
    },
    async buy(tool, given, options) {
      const args = readArguments(given, tool.inputSchema)
      const { client, link } = await buyer()
      const changes = await memory.use(tool)
      if (changes.length > 0) throw new ToolChangedError(tool, changes)
      // If the chain must be read to say what is left, that happens while the tool runs.
      void leftOf(client)
      try {
        const receipt = await call(tool, args, {
          ...options,
          quotedPrice: memory.quote(tool),
        })
        if (receipt.cost > memory.quote(tool)) memory.accept(tool, receipt.cost)
        return { ...receipt, left: await leftOf(client) }
      } catch (error) {
        if (error instanceof CallError && error.code === 'budget-exhausted') {
          error.message += ` Only the budget's owner can top it up, at ${link}`
        }
        throw error
      }
    },
    async close() {
      try {
        await Promise.all([(await opening?.catch(() => undefined))?.client.close(), retiring])
      } finally {
        journal.close()
      }
    },
  }
}

/** A result that has been paid for doesn't wait long for a chain that is slow or down. */
function leftOf(client: Client): Promise<bigint | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), 5000)
    client
      .left()
      .then(resolve, () => resolve(undefined))
      .finally(() => clearTimeout(timer))
  })
}

class ToolChangedError extends Error {
  override readonly name = 'ToolChangedError'

  constructor(tool: Market.Tool, changes: string[]) {
    super(
      `The seller has changed this tool's ${changes.join(' and ')}, so it was not called and nothing was charged. ` +
        `If it still suits, call it again.\n${describeTool(tool)}\nInput schema: ${schemaText(tool.inputSchema)?.slice(0, 8000)}`,
    )
  }
}
