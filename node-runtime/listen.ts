import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createNode, type Node } from './node.ts'
import type { NodeOptions } from './options.ts'

export interface ListenOptions {
  /** 8546 by default; 0 takes any free port. */
  port?: number
  /** 127.0.0.1 by default. */
  host?: string
}

export interface RunningNode extends Omit<Node, 'listener'> {
  url: string
}

/**
 * Starts a node on its own HTTP server.
 *
 * @example
 * const node = await startNode({ chain: { deployment, hotKey }, services: [{ id: 7n, tools }], folder, token })
 */
export async function startNode(options: NodeOptions & ListenOptions): Promise<RunningNode> {
  const { port = 8546, host = '127.0.0.1' } = options
  const { listener, ...node } = await createNode(options)
  // Longer than a load balancer's usual minute, so that the node is never the side that drops an idle socket.
  const server = createServer({ keepAliveTimeout: 75_000, requestTimeout: 120_000 }, listener)
  await once(server.listen({ port, host, backlog: 4096 }), 'listening').catch(
    async (cause: NodeJS.ErrnoException) => {
      await node.close()
      throw cause.code === 'EADDRINUSE'
        ? new Error(`Port ${port} is in use. Give the node another port.`, { cause })
        : cause
    },
  )
  let closing: Promise<void> | undefined
  async function close(): Promise<void> {
    const closed = once(server.close(), 'close')
    await node.close()
    // An answer still on its way gets a moment to arrive.
    server.closeIdleConnections()
    const impatience = setTimeout(() => server.closeAllConnections(), 2000)
    await closed
    clearTimeout(impatience)
  }
  return {
    ...node,
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    close() {
      closing ??= close()
      return closing
    },
  }
}
