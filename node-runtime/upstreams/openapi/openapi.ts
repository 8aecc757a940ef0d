import type { Logger } from '../../log.ts'
import { ToolError } from '../../tools/tool.ts'
import { redactor, secretsAmong, secretsInUrl } from '../secrets.ts'
import { type Connection, type Offer, Upstream } from '../upstream.ts'
import { Document, objectOf, type Reader, textOf } from './document.ts'
import { type Api, type ApiOptions, readApi } from './operations.ts'
import { buildRequest } from './request.ts'
import { readBytes, toResult } from './response.ts'
import { assertKnownSchemes, secretsOf } from './security.ts'

export interface OpenApiUpstreamOptions extends ApiOptions {
  /** Of the document. */
  url: string
  /** Withheld from buyers and the log, beside the credentials. */
  secrets?: string[]
  /** The only way out of the process: for the document, its references and every call. */
  fetch: typeof fetch
  /** Reads `file:` URLs, for a document on the seller's own disk. Without it, no file can be reached. */
  readFile?: Reader
  log: Logger
}

const documentMs = 30_000

/** A REST API, with one tool for each operation of its OpenAPI 3.0 or 3.1 document, in JSON or YAML. */
export function openApiUpstream(options: OpenApiUpstreamOptions): Upstream {
  const { url, baseUrl = '', headers = {}, fetch, readFile, log } = options
  const secrets = [
    ...(options.secrets ?? []),
    ...secretsOf(options),
    ...secretsAmong(Object.entries(headers)),
    ...[url, baseUrl].flatMap(secretsInUrl),
  ]
  const redact = redactor(secrets)

  async function connect({ signal }: { signal: AbortSignal }): Promise<Connection> {
    let read: { api: Api; offer: Offer } | undefined

    /** The seller's keys are for the API, and don't go to wherever its documents are kept. */
    const reader: Reader = async (location) => {
      if (location.protocol === 'file:' && readFile) return readFile(location)
      if (!/^https?:$/.test(location.protocol)) throw new Error('it is not an http(s) URL')
      const response = await fetch(location, {
        signal: AbortSignal.any([signal, AbortSignal.timeout(documentMs)]),
      })
      const bytes = await readBytes(response)
      if (!response.ok) throw new Error(`its server answered HTTP ${response.status}`)
      return new TextDecoder().decode(bytes)
    }

    async function load(): Promise<{ api: Api; offer: Offer }> {
      const document = await Document.read(new URL(url), reader)
      assertKnownSchemes(document, options)
      const api = await readApi(document, options)
      const { title, summary, description } = objectOf(document.root.info)
      const about = { name: textOf(title), summary: textOf(summary ?? description) }
      const tools = [...api.operations.values()].map(({ definition }) => definition)
      return { api, offer: { about, tools, notes: api.notes } }
    }

    return {
      async list() {
        read = await load().catch((cause: unknown) => {
          const shown = url.startsWith('file:') ? decodeURI(new URL(url).pathname) : url
          if (!read) throw new Error(shown, { cause })
          log.warn('an OpenAPI document could not be read again, so its last good copy is used')
          return read
        })
        return read.offer
      },
      async call({ name }, args, { signal }) {
        const operation = read?.api.operations.get(name)
        if (!read || !operation) throw new ToolError(`${name} is no longer offered`)
        const { url, ...request } = buildRequest(read.api, operation, args)
        // A redirect would carry the seller's key to another address.
        return toResult(await fetch(url, { ...request, signal, redirect: 'manual' }), name, redact)
      },
      async close() {},
    }
  }
  return new Upstream({ connect, secrets, relistMs: 600_000, log })
}
