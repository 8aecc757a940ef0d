import { createServer, type RequestListener, type Server } from 'node:http'
import { noteConnection } from './precedence.ts'

const mostConnections = 20_000
const longestHeadersMs = 20_000

/** An HTTP server that drops a connection whose request has not arrived in `requestSeconds`. */
export function createBoundedServer(listener: RequestListener, requestSeconds: number): Server {
  const requestTimeout = Math.ceil(requestSeconds * 1000)
  const options = {
    // Longer than a load balancer's usual minute, so that the node is never the side that drops an idle socket.
    keepAliveTimeout: 75_000,
    requestTimeout,
    headersTimeout: Math.min(longestHeadersMs, requestTimeout),
    connectionsCheckingInterval: 1000,
  }
  const server = createServer(options, listener).on('connection', noteConnection)
  server.maxConnections = mostConnections
  return server
}
