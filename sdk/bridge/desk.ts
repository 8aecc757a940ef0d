import type { CallToolResult, Tool } from '@modelcontextprotocol/server'
import * as z from 'zod'
import { CallError } from '../client/call-error.ts'
import { plainText } from '../client/plain-text.ts'
import { repeat } from '../client/timing.ts'
import * as Amount from '../protocol/Amount.ts'
import type * as Wire from '../protocol/Wire.ts'
import { UnpairedError } from './buyer.ts'
import { fixedTools } from './fixed-tools.ts'
import { marketInfo, marketOrigin } from './market.ts'
import { loadPairing, startPairing } from './pairing.ts'
import { relayProgress } from './progress.ts'
import { chooseTools, toListed } from './shelf.ts'
import { openShop, type Shop, type ShopTiming } from './shop.ts'
import { toolName } from './tool-name.ts'
import { paidResult, textResult } from './tool-result.ts'
import { schemaText } from './tool-schema.ts'
import { describeBudget, describeError, describeTool } from './wording.ts'

export interface DeskOptions {
  home: string
  /** The market to pair with, if this machine has no pairing yet. */
  market?: string
  /** Tools that are always listed. */
  pins?: string[]
  timing?: Partial<ShopTiming & { heartbeat: number; relist: number }>
  log(line: string): void
}

export interface Request {
  signal: AbortSignal
  /** Absent when the client asked for no progress. */
  notify: ((progress: Wire.Progress) => Promise<void>) | undefined
}

/** What the bridge answers. A failure is a result that a model can read, never a protocol error. */
export interface Desk {
  list(): Promise<Tool[]>
  call(name: string, args: unknown, request: Request): Promise<CallToolResult>
  close(): Promise<void>
}

const mostListed = 40

const dollars = z
  .union([z.string(), z.number().transform((number) => number.toFixed(Amount.decimals))])
  .nullish()
  .transform((text) => (text ? Amount.parse(text) : undefined))

const searchRequest = z.object({
  query: z.string().nullish(),
  max_price: dollars,
  limit: z.coerce.number().int().min(1).catch(10),
  offset: z.coerce.number().int().min(0).max(10_000).catch(0),
})

const callRequest = z.object({
  name: z.string().trim().min(1),
  arguments: z.unknown().optional(),
  max_price: dollars,
})

export function createDesk(options: DeskOptions, announce: () => void): Desk {
  const { home, market, pins = [], timing, log } = options
  let current: { sessionKey: string; shop: Shop; checkedAt: number } | undefined
  /** The names and prices in the last list that the client was given. */
  let listed: Map<string, bigint> | undefined
  const report = (error: unknown): void => log(describeError(error))

  /** Follows the pairing file, so that `farebox connect` takes effect without a restart. */
  async function shop(): Promise<Shop> {
    if (current && current.checkedAt > Date.now() - 1000) return current.shop
    let pairing = loadPairing(home)
    if (!pairing && market) {
      const origin = marketOrigin(market)
      pairing = await startPairing(home, origin, await marketInfo(origin))
    }
    if (!pairing) throw new UnpairedError(undefined)
    if (current?.sessionKey !== pairing.sessionKey) {
      if (market && marketOrigin(market) !== pairing.market) {
        log(
          `This machine is paired with ${pairing.market}. To change, run "farebox connect --market ${market}".`,
        )
      }
      current?.shop.close().catch(report)
      current = { sessionKey: pairing.sessionKey, shop: openShop(home, pairing, timing), checkedAt: 0 }
    }
    current.checkedAt = Date.now()
    return current.shop
  }

  const choose = async (open: Shop): ReturnType<typeof chooseTools> =>
    chooseTools(open, pins, mostListed - fixedTools.length)

  async function relist(): Promise<void> {
    if (!listed) return
    const tools = await choose(await shop())
    if (tools.length !== listed.size || tools.some((tool) => listed?.get(toolName(tool)) !== tool.price))
      announce()
  }

  async function search(args: unknown): Promise<CallToolResult> {
    const { query, max_price: maxPrice, limit, offset } = read(searchRequest, args)
    const { catalogue, offered, memory } = await shop()
    const found = await catalogue.search({ q: query?.slice(0, 1000) ?? '', maxPrice, offset, limit: 100 })
    const tools = (await offered(found)).slice(0, Math.min(limit, 25))
    if (tools.length === 0) return textResult('No tool that this budget covers matches. Try other words.')
    const entries = tools.map((tool) => {
      memory.show(tool)
      const schema = plainText(schemaText(tool.inputSchema) ?? 'unreadable', 4000)
      return `${toolName(tool)}\n${describeTool(tool)}\nInput schema: ${schema}`
    })
    return textResult(
      `Call any of these with call_tool, by the name on its first line.\n\n${entries.join('\n\n')}`,
    )
  }

  async function budget(): Promise<CallToolResult> {
    const { client, link } = await (await shop()).buyer()
    return textResult(describeBudget(await client.budget(), await client.avoided(), link))
  }

  async function buy(
    name: string,
    args: unknown,
    { signal, notify }: Request,
    maxPrice?: bigint,
  ): Promise<CallToolResult> {
    const { stop, ...progress } = notify
      ? relayProgress(notify, timing?.heartbeat ?? 10_000)
      : { stop: undefined }
    try {
      const open = await shop()
      const tool = await open.catalogue.find(name)
      const receipt = await open.buy(tool, args, { signal, maxPrice, ...progress })
      return paidResult(home, receipt, receipt.left)
    } catch (error) {
      if (error instanceof CallError && error.code === 'price-changed')
        error.message += ' Give it to call_tool as max_price.'
      throw error
    } finally {
      stop?.()
    }
  }

  async function route(name: string, args: unknown, request: Request): Promise<CallToolResult> {
    if (name === 'search_tools') return search(args)
    if (name === 'budget') return budget()
    if (name !== 'call_tool') return buy(name, args, request)
    const call = read(callRequest, args)
    return buy(call.name, call.arguments, request, call.max_price)
  }

  const stopRelisting = repeat(timing?.relist ?? 60_000, relist)
  const pickingUp = shop()
    .then((open) => open.buyer())
    .then(({ client }) => client.tidy())
    .catch(report)

  return {
    async list() {
      const open = await shop().catch(() => undefined)
      const tools = open ? await choose(open) : []
      for (const tool of tools) open?.memory.show(tool)
      listed = new Map(tools.map((tool) => [toolName(tool), tool.price]))
      return [...fixedTools, ...tools.map(toListed)]
    },
    call: (name, args, request) =>
      route(name, args, request).catch((error: unknown) => textResult(describeError(error), true)),
    async close() {
      stopRelisting()
      await Promise.all([current?.shop.close().catch(report), pickingUp])
    },
  }
}

function read<Request>(schema: z.ZodType<Request>, args: unknown): Request {
  const parsed = schema.safeParse(args ?? {})
  if (parsed.success) return parsed.data
  throw new Error(`The arguments are wrong, and nothing was charged.\n${z.prettifyError(parsed.error)}`)
}
