import { SdkHttpError, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import type { Logger } from '../log.ts'
import { connectMcp } from './mcp-connection.ts'
import { secretsAmong, secretsInUrl } from './secrets.ts'
import { StaleConnectionError, Upstream } from './upstream.ts'

export interface McpUpstreamOptions {
  url: string
  /** Sent with every request. */
  headers?: Record<string, string>
  /** Withheld from buyers and the log, beside the headers whose names show them to be secret. */
  secrets?: string[]
  /** The only way out of the process. */
  fetch: typeof fetch
  log: Logger
}

/** A remote MCP server over Streamable HTTP, of the stateless revision or an earlier one. */
export function mcpUpstream({ url, headers = {}, secrets = [], fetch, log }: McpUpstreamOptions): Upstream {
  return new Upstream({
    secrets: [...secrets, ...secretsAmong(Object.entries(headers)), ...secretsInUrl(url)],
    relistMs: 60_000,
    log,
    async connect(events) {
      const transport = new RemoteTransport(new URL(url), { fetch, requestInit: { headers } })
      return connectMcp(transport, { mode: 'auto', timeout: 30_000 }, events).catch((cause: unknown) => {
        const status = cause instanceof SdkHttpError ? cause.status : undefined
        const fault =
          status === 401 || status === 403
            ? `refused access (HTTP ${status}). Give it a valid key in a header, such as Authorization.`
            : 'did not answer as an MCP server over Streamable HTTP'
        throw new Error(`${new URL(url).host} ${fault}`, { cause })
      })
    },
  })
}

type Send = StreamableHTTPClientTransport['send']

class RemoteTransport extends StreamableHTTPClientTransport {
  override async send(...[message, options]: Parameters<Send>): Promise<void> {
    // The client would wait for ever on a stream that has ended. It ignores an answer that comes second.
    const onRequestStreamEnd = (): void => {
      options?.onRequestStreamEnd?.()
      if (!('id' in message && 'method' in message) || message.method !== 'tools/call') return
      const error = { code: -32603, message: 'The server hung up without answering' }
      this.onmessage?.({ jsonrpc: '2.0', id: message.id, error })
    }
    try {
      await super.send(message, { ...options, onRequestStreamEnd })
    } catch (error) {
      // The specification says 404; many servers say 400.
      const isForgotten =
        error instanceof SdkHttpError &&
        (error.status === 404 || (error.status === 400 && /session|not initialized/i.test(error.message)))
      throw this.sessionId && isForgotten ? new StaleConnectionError('The server ended the session.') : error
    }
  }
}
