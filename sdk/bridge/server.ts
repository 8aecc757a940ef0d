import { type Readable, Writable } from 'node:stream'
import { McpServer } from '@modelcontextprotocol/server'
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio'
import manifest from '../package.json' with { type: 'json' }
import type { Desk, DeskOptions } from './desk.ts'
import { instructions } from './fixed-tools.ts'

export interface Bridge {
  /** Resolves when the MCP client has gone. */
  ended: Promise<void>
  /** Cancels running calls, then settles and rates this bridge's sessions. */
  close(): Promise<void>
}

/** Serves the marketplace over MCP's stdio transport, to clients of either protocol era. */
export function serveBridge(options: DeskOptions, input: Readable, output: Writable): Bridge {
  let desk: Promise<Desk> | undefined
  let warmUp: NodeJS.Timeout | undefined
  let announce = (): void => {}
  // Loading the payment code takes longer than all the rest of start-up, so the handshake doesn't wait for it.
  const openDesk = (): Promise<Desk> => {
    desk ??= import('./desk.ts').then(({ createDesk }) => createDesk(options, () => announce()))
    return desk
  }

  function createServer(): McpServer {
    const mcp = new McpServer({ name: 'farebox', version: manifest.version }, { instructions })
    const { server } = mcp
    server.registerCapabilities({ tools: { listChanged: true } })
    server.setRequestHandler('tools/list', async () => ({ tools: await (await openDesk()).list() }))
    server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
      const progressToken = params._meta?.progressToken
      const result = await (await openDesk()).call(params.name, params.arguments, {
        signal: mcpReq.signal,
        notify:
          progressToken === undefined
            ? undefined
            : (progress) =>
                mcpReq.notify({ method: 'notifications/progress', params: { ...progress, progressToken } }),
      })
      return server.projectCallToolResult(result, undefined)
    })
    announce = () => void server.sendToolListChanged().catch(() => {})
    warmUp ??= setTimeout(openDesk, 20)
    return mcp
  }

  const transport = new StdioServerTransport(input, output, { maxBufferSize: 64 * 1024 * 1024 })
  const handle = serveStdio(createServer, { transport, onerror: (error) => options.log(error.message) })
  const { onmessage, onclose } = transport
  transport.onmessage = (message) => {
    const params = 'method' in message && message.method === 'tools/call' ? message.params : undefined
    // The SDK would refuse arguments that come as a JSON string before any handler saw them.
    if (typeof params?.arguments === 'string') params.arguments = parseOr(params.arguments)
    onmessage?.(message)
  }
  const ended = new Promise<void>((resolve) => {
    transport.onclose = () => {
      onclose?.()
      resolve()
    }
  })
  return {
    ended,
    async close() {
      clearTimeout(warmUp)
      await handle.close()
      await (await desk)?.close()
    },
  }
}

function parseOr(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** The process's real stdout. From now on whatever else writes there, a dependency included, goes to stderr. */
export function claimStdout(): Writable {
  const write = process.stdout.write.bind(process.stdout)
  process.stdout.write = process.stderr.write.bind(process.stderr)
  const output = new Writable({
    decodeStrings: false,
    write: (chunk, encoding, done) => void write(chunk, encoding, done),
  })
  process.stdout.on('error', (error) => output.destroy(error))
  return output
}
