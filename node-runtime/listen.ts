import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { createBoundedServer } from './http/server.ts'
import { createNode, type Node } from './node.ts'
import type { NodeOptions } from './options.ts'
import { settingsSchema } from './settings.ts'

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
  const { requestSeconds } = settingsSchema.parse(options.settings ?? {})
  const server = createBoundedServer(listener, requestSeconds)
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
