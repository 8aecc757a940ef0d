import type { Contender } from '../contest.ts'
import { post, type Shot } from '../load.ts'
import { type ServerProcess, startServer } from '../server-process.ts'

/** An unpaid `echo` on the official MCP server SDK. */
export function startOfficialMcp(): Promise<ServerProcess> {
  return startServer(new URL('mcp-server.ts', import.meta.url))
}

export async function officialMcpLoad(
  server: ServerProcess,
  connections: number,
  callsEach: number,
  padding = '',
): Promise<Contender> {
  const url = `${server.url}/mcp`
  const accept = 'application/json, text/event-stream'
  const params = {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  }
  const greeting = await fetch(url, {
    method: 'POST',
    headers: { accept, 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params }),
  })
  const headers = { accept, 'mcp-session-id': greeting.headers.get('mcp-session-id') ?? '' }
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
