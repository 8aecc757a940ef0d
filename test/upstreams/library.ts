import { readFileSync } from 'node:fs'
import type { IncomingHttpHeaders } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { serve } from '../loopback.ts'

export const libraryFile = fileURLToPath(new URL('library.yaml', import.meta.url))
export const libraryKey = 'lib/key+8f3a77'

/** The API that library.yaml describes. A book whose id is a number answers with that status. */
export async function startLibrary() {
  const documents = new Map([['/openapi.yaml', readFileSync(libraryFile, 'utf8')]])
  const requests: {
    method?: string
    url: string
    headers: IncomingHttpHeaders
    body: string
    bytes: Buffer
  }[] = []
  const server = await serve(async (request, response) => {
    const { method, url = '', headers } = request
    if (documents.has(url)) return void response.end(documents.get(url))
    const bytes = await buffer(request)
    const body = bytes.toString()
    requests.push({ method, url, headers, body, bytes })
    const { pathname, searchParams } = new URL(url, 'http://library')
    const isKnown = headers.authorization || searchParams.get('api_key') === libraryKey
    const status = isKnown ? Number(/\/(\d{3})$/.exec(pathname)?.[1] ?? 200) : 401
    if (pathname.endsWith('/cover')) return void response.setHeader('content-type', 'image/png').end('png')
    response.writeHead(status, { 'content-type': 'application/json' })
    response.end(JSON.stringify({ title: 'Trial and error', self: url, body }))
  })
  return {
    ...server,
    documents,
    requests,
  }
}
