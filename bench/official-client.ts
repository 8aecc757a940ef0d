import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { type ServerProcess, startServer } from './server-process.ts'

/** The official server, which takes one client, before any has greeted it. */
export function startServerForClient(): Promise<ServerProcess> {
  return startServer(new URL('peers/mcp-server.ts', import.meta.url))
}

/** The official MCP client, once it has shaken hands with a server at a URL. */
export async function connectTo(url: string): Promise<Client> {
  const client = new Client({ name: 'bench', version: '1' })
  await client.connect(new StreamableHTTPClientTransport(new URL(url)))
  return client
}

/** The same, with a Node script that it starts and speaks to over stdio. */
export async function launch(args: string[], env: Record<string, string> = {}): Promise<Client> {
  const client = new Client({ name: 'bench', version: '1' })
  const profile = process.env.FAREBOX_PROFILE
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [...(profile ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : []), ...args],
      env,
      stderr: 'ignore',
    }),
  )
  return client
}
