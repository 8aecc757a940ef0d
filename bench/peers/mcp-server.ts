import { randomUUID } from 'node:crypto'
import { serve } from '@hono/node-server'
import { McpServer, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server'
import * as z from 'zod'

// One long-lived server and transport with plain JSON answers: the SDK's fastest arrangement.
const server = new McpServer({ name: 'echo', version: '1.0.0' })
server.registerTool('echo', { inputSchema: z.object({ text: z.string() }) }, ({ text }) => ({
  content: [{ type: 'text', text }],
}))
const transport = new WebStandardStreamableHTTPServerTransport({
  sessionIdGenerator: randomUUID,
  enableJsonResponse: true,
  maxRequestBodySize: 16 * 1024 * 1024,
})
await server.connect(transport)

serve({ fetch: (request) => transport.handleRequest(request), hostname: '127.0.0.1', port: 0 }, ({ port }) =>
  console.log(`http://127.0.0.1:${port}`),
)
