import { marketOrigin, marketTools } from '../../sdk/bridge/market.ts'
import { loadPairing } from '../../sdk/bridge/pairing.ts'
import { toolName } from '../../sdk/bridge/tool-name.ts'
import { facts } from '../../sdk/bridge/wording.ts'
import { plainText } from '../../sdk/client/plain-text.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import type * as Market from '../../sdk/protocol/Market.ts'
import { homeFolder } from '../../sdk/system/home.ts'
import { localMarket } from '../local-market.ts'
import { type JsonFlag, report } from './shopping.ts'

interface SearchFlags extends JsonFlag {
  market?: string
  maxPrice?: string
  limit: number
}

export function search(words: string[], flags: SearchFlags): Promise<void> {
  return report(flags, async () => {
    const query = {
      q: words.join(' ').slice(0, 1000),
      limit: flags.limit,
      maxPrice: flags.maxPrice === undefined ? undefined : Amount.parse(flags.maxPrice),
    }
    const market = flags.market ?? loadPairing(homeFolder())?.market ?? (await localMarket())
    const { tools } = await marketTools(marketOrigin(market), query)
    return {
      data: tools.map((tool) => ({ ...tool, id: toolName(tool) })),
      text: tools.map(describe).join('\n') || 'No live tool matches. Try other words.',
    }
  })
}

function describe(tool: Market.Tool): string {
  const lines = [
    `${toolName(tool)}  ${facts(tool)}`,
    plainText(tool.description ?? '', 200),
    argumentsOf(tool),
  ]
  return lines.filter(Boolean).join('\n  ')
}

function argumentsOf({ inputSchema: { properties, required } }: Market.Tool): string {
  const named = Object.entries(Json.isObject(properties) ? properties : {}).map(([name, property]) => {
    const type = Json.isObject(property) && typeof property.type === 'string' ? property.type : 'any'
    return `${name} (${Array.isArray(required) && required.includes(name) ? '' : 'optional '}${type})`
  })
  return named.length > 0 ? `Takes ${plainText(named.join(', '), 200)}` : ''
}
