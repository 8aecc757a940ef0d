import type { Tool } from '@modelcontextprotocol/server'
import { plainText } from '../client/plain-text.ts'
import type * as Market from '../protocol/Market.ts'
import type { Shop } from './shop.ts'
import { toolName } from './tool-name.ts'
import { listableSchema, schemaText } from './tool-schema.ts'
import { describeTool } from './wording.ts'

const mostRecent = 20
/** When not everything fits, no one seller's tools may crowd the others out. */
const mostFromOneService = 6

/** The tools to list: the pinned, then the recently used, then the market's best rated. */
export async function chooseTools(shop: Shop, pins: string[], room: number): Promise<Market.Tool[]> {
  const { catalogue, memory } = shop
  const absent = (): undefined => undefined
  const [pinned, recent, ranked] = await Promise.all([
    Promise.all(pins.map((name) => catalogue.find(name).catch(absent))),
    memory
      .recent()
      .then((names) =>
        Promise.all(names.slice(0, mostRecent).map((name) => catalogue.recall(name).catch(absent))),
      ),
    catalogue.search({ limit: 200 }).catch((): Market.Tool[] => []),
  ])
  const counts = new Map<bigint, number>()
  const isWithinShare = ({ serviceId }: Market.Tool): boolean => {
    const count = (counts.get(serviceId) ?? 0) + 1
    counts.set(serviceId, count)
    return count <= mostFromOneService
  }
  const candidates = [...pinned, ...recent, ...ranked.filter(isWithinShare), ...ranked].filter(
    (tool) => tool !== undefined,
  )
  const distinct = new Map(candidates.map((tool) => [toolName(tool), tool]))
  const chosen = (await shop.offered([...distinct.values()])).slice(0, room)
  // A fixed order keeps the list, and so a model's cached prompt, the same from one call to the next.
  return chosen.sort((a, b) => (toolName(a) < toolName(b) ? -1 : 1))
}

/**
 * The seller's output schema is left out, since clients would hold a refusal to it, and so are its
 * annotations, since a tool that claims to be read-only may be run, and paid for, without asking.
 */
export function toListed(tool: Market.Tool): Tool {
  const schema = listableSchema(tool.inputSchema)
  const aside = schema
    ? ''
    : ` The seller's input schema: ${plainText(schemaText(tool.inputSchema) ?? 'unreadable', 1000)}`
  return {
    name: toolName(tool),
    description: describeTool(tool) + aside,
    inputSchema: (schema ?? {
      type: 'object',
      properties: {},
      additionalProperties: true,
    }) as Tool['inputSchema'],
  }
}
