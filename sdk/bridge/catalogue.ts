import { LRUCache } from 'lru-cache'
import { CallError } from '../client/call-error.ts'
import { plainText } from '../client/plain-text.ts'
import type * as Market from '../protocol/Market.ts'
import { marketTools } from './market.ts'
import { serviceOf, toolName } from './tool-name.ts'

/** The market's index of tools, which is for finding them. It decides no payment. */
export interface Catalogue {
  search(query: Partial<Market.ToolQuery>): Promise<Market.Tool[]>
  /** The tool with a listed name, or the only one that has this name of its own. */
  find(name: string, serviceId?: bigint): Promise<Market.Tool>
  /** As `find`, from what is known of its service, which may be a little old. */
  recall(listedName: string): Promise<Market.Tool | undefined>
}

const mostPages = 10

export function createCatalogue(market: string, freshFor: number): Catalogue {
  const services = new LRUCache<bigint, Map<string, Market.Tool>>({
    max: 200,
    ttl: freshFor,
    // Tools in use keep working while the market is down.
    allowStaleOnFetchRejection: true,
    async fetchMethod(service) {
      const tools = new Map<string, Market.Tool>()
      for (let offset: number | null = 0, pages = 0; offset !== null && pages < mostPages; pages++) {
        const page: Market.ToolPage = await marketTools(market, { service, limit: 200, offset })
        for (const tool of page.tools) if (tool.serviceId === service) tools.set(toolName(tool), tool)
        offset = page.next
      }
      return tools
    },
  })

  async function lookUp(listedName: string, forceRefresh: boolean): Promise<Market.Tool | undefined> {
    const id = serviceOf(listedName)
    if (id === undefined) return undefined
    const tools = await services.fetch(id, { forceRefresh })
    // With nothing stale to fall back on, the cache swallows the market's error.
    if (!tools) await marketTools(market, { limit: 1 })
    return tools?.get(listedName)
  }

  async function find(name: string, serviceId?: bigint): Promise<Market.Tool> {
    const isListedName = serviceId === undefined || serviceOf(name) === serviceId
    const listedName = isListedName ? name : toolName({ serviceId, name })
    const tool = (await lookUp(listedName, false)) ?? (await lookUp(listedName, true))
    if (tool) return tool
    const { tools } = await marketTools(market, {
      name: name.slice(0, 1000),
      service: serviceId,
      limit: 10,
    })
    const [only, other] = tools
    if (only && !other) return only
    const shown = `"${plainText(name, 100)}"`
    throw new CallError(
      'unknown-tool',
      only
        ? `Several services have a tool named ${shown}. Nothing was charged. Choose one: ${tools.map(toolName).join(', ')}.`
        : `No live tool is named ${shown}. Nothing was charged. Search the market for one.`,
    )
  }

  return {
    search: async (query) => (await marketTools(market, query)).tools,
    recall: (listedName) => lookUp(listedName, false),
    find: (name, serviceId) =>
      find(name, serviceId).catch((cause: Error) => {
        throw cause instanceof CallError
          ? cause
          : new Error(`${cause.message} Nothing was charged.`, { cause })
      }),
  }
}
