import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { connect } from '../sdk/bridge/connect.ts'
import { toolName } from '../sdk/bridge/tool-name.ts'
import type { Books, Payer } from './books.ts'
import { persist } from './patience.ts'
import { farebox, type Seller, type World } from './world.ts'

/** A model's pace, which leaves the processor to the other buyers. */
const pauseMs = 100
const budget = 200_000_000n

export interface Bridge {
  /** Absent while it is starting. */
  pid?: number
  /** Set by whoever kills it. */
  isDoomed?: boolean
  /** Whether a call is under way. */
  isCalling: boolean
  done: Promise<void>
}

/** Calls through `farebox mcp` as an MCP host does, and starts it again on the same home when it dies. */
export async function startBridge(world: World, books: Books, seller: Seller): Promise<Bridge> {
  const name = toolName({ serviceId: seller.service.id, name: 'act' })
  const bridge: Bridge = { isCalling: false, done: Promise.resolve() }
  let calls = 0

  async function pair(): Promise<Payer> {
    const payer = `bridge-${seller.service.id}.${calls}`
    const home = join(world.folder, 'homes', payer)
    const options = { home, market: world.marketUrl, limits: { budget }, demo: true }
    const { account } = await persist(() => connect({ ...options, say() {}, async ask() {} }))
    return books.open({ name: payer, address: account, home })
  }

  /** Resolves to whether the home is still of use. */
  async function serve(payer: Payer): Promise<boolean> {
    const mcp = new Client({ name: 'chaos', version: '1' })
    const env = { FAREBOX_HOME: payer.home as string }
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [farebox, 'mcp'],
      env,
      stderr: 'ignore',
    })
    await mcp.connect(transport)
    let label: string | undefined
    try {
      while (!books.isClosing || label) {
        await sleep(pauseMs)
        label ??= `${payer.name}/${++calls}`
        bridge.isCalling = !bridge.isDoomed
        const { content, isError } = await mcp.callTool({ name, arguments: { label } }, { timeout: 300_000 })
        Object.assign(bridge, { isCalling: false, pid: transport.pid })
        const { text } = content[0] as { text: string }
        if (!isError) books.receive(payer, label, text)
        else if (text.includes('is avoided until')) return false
        else books.fail(text.startsWith('act ') ? 'isError' : 'bridge error')
        if (!isError || !/pa(ying|id for) twice/.test(text)) label = undefined
      }
    } catch (error) {
      if (!bridge.isDoomed) books.findings.push(`${payer.name} stopped unasked: ${error}`)
      // MCP has no way to ask for the answer to an earlier request.
      if (label) payer.abandoned.push(label)
    } finally {
      Object.assign(bridge, { isCalling: false, isDoomed: false, pid: undefined })
      await mcp.close()
    }
    return true
  }

  async function work(first: Payer): Promise<void> {
    for (let payer = first; !books.isClosing; ) {
      if (!(await serve(payer)) && !books.isClosing) payer = await world.inChainLane(pair)
    }
  }
  bridge.done = work(await pair())
  return bridge
}
