import { PassThrough } from 'node:stream'
import { Client } from '@modelcontextprotocol/client'
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import { onTestFinished } from 'vitest'
import { connect } from '../sdk/bridge/connect.ts'
import type { DeskOptions } from '../sdk/bridge/desk.ts'
import { serveBridge } from '../sdk/bridge/server.ts'
import { observedTools, quick, temporaryHome } from './buyer.ts'
import { startChain } from './chain.ts'
import { createDatabase } from './database.ts'
import { serveFacilitator } from './facilitator.ts'
import { startMarket } from './market.ts'
import { startTestNode, type TestNodeOptions } from './node.ts'

export type BuyerWorld = Awaited<ReturnType<typeof startBuyerWorld>>

/** A real chain, facilitator and node, with the node's tools in a stand-in market. */
export async function startBuyerWorld() {
  const [chain, database] = await Promise.all([startChain(), createDatabase()])
  const facilitator = await serveFacilitator(chain, database.db)
  const observed = observedTools()
  const definitions = observed.tools.map(({ definition }) => definition)
  const node = await startTestNode(chain, { tools: observed.tools })
  const market = await startMarket(chain.deployment, facilitator.url)
  market.list(node.service, definitions)

  return {
    ...observed,
    chain,
    facilitator,
    node,
    market,
    definitions,

    /** Another seller, for the running test alone. */
    async seller(options: TestNodeOptions = {}) {
      const seller = await startTestNode(chain, { tools: observed.tools, ...options })
      market.list(seller.service, definitions)
      onTestFinished(async () => {
        market.list(seller.service, [])
        await seller.stop()
      })
      return seller
    },

    /** A home folder that is paired with a funded budget. */
    async paired(limits: Parameters<typeof connect>[0]['limits'] = {}, home = temporaryHome()) {
      const pairing = await connect({
        home,
        market: market.url,
        limits,
        demo: true,
        say() {},
        async ask() {},
      })
      return { home, pairing }
    },

    async stop() {
      market.stop()
      await Promise.all([node.stop(), facilitator.stop()])
      await Promise.all([chain.stop(), database.stop()])
    },
  }
}

export function textOf(result: { content?: unknown }): string {
  return (result.content as { text?: string }[]).map(({ text }) => text ?? '').join('\n')
}

/** The official client, joined by pipes to a bridge in this process. */
export async function startBridge(options: Omit<DeskOptions, 'log'>) {
  const [up, down] = [new PassThrough(), new PassThrough()]
  const bridge = serveBridge({ ...options, timing: { ...quick, ...options.timing }, log() {} }, up, down)
  const mcp = new Client({ name: 'test', version: '1' })
  // The stdio framing is the same in both directions, and this class takes any two streams.
  await mcp.connect(new StdioServerTransport(down, up))
  onTestFinished(bridge.close)
  return {
    mcp,
    close: bridge.close,
    names: async () => (await mcp.listTools()).tools.map(({ name }) => name),
    /** A call's text, marked if it is an error. */
    async ask(name: string, args: Record<string, unknown> = {}) {
      const result = await mcp.callTool({ name, arguments: args })
      return (result.isError ? 'ERROR ' : '') + textOf(result)
    },
  }
}
