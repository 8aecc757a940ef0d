import type { Contender } from '../contest.ts'
import { post, type Shot } from '../load.ts'
import { type ServerProcess, startServer } from '../server-process.ts'

export interface OfficialMcp extends ServerProcess {
  headers: Record<string, string>
}

/** An unpaid `echo` on the official MCP server SDK, with an MCP session begun. */
export async function startOfficialMcp(): Promise<OfficialMcp> {
  const server = await startServer(new URL('mcp-server.ts', import.meta.url))
  const accept = 'application/json, text/event-stream'
  const params = {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  }
  const greeting = await fetch(`${server.url}/mcp`, {
    method: 'POST',
    headers: { accept, 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params }),
  })
  return { ...server, headers: { accept, 'mcp-session-id': greeting.headers.get('mcp-session-id') ?? '' } }
}

export function officialMcpLoad(
  server: OfficialMcp,
  connections: number,
  callsEach: number,
  padding = '',
): Contender {
  const { headers } = server
  const url = `${server.url}/mcp`
  let id = 0
  function next(): Shot {
    const text = `${padding}call ${++id}`
    const call = { jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'echo', arguments: { text } } }
    return post(url, call, `"text":${JSON.stringify(text)}`, headers)
  }
  return {
    server,
    lanes: () => Array.from({ length: connections }, () => Array.from({ length: callsEach }, next)),
  }
}
