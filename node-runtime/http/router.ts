import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http'
import type { Logger } from '../log.ts'
import { StoreError } from '../store/snapshot.ts'
import { UnconfirmedError } from '../store/unconfirmed.ts'
import type { Access } from './access.ts'
import { releaseBody } from './bodies.ts'
import { HttpError, sendJson } from './messages.ts'

export type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>

/** Handlers by path, then by method. A path that ends in `/*` takes any last segment. */
export type Routes = Record<string, { GET?: Handler; POST?: Handler }>

const storeAway = { status: 503, message: "the node can't reach its store; try again shortly" }

export function createRouter(routes: Routes, access: Access, log: Logger): RequestListener {
  const byPath = new Map(Object.entries(routes))
  const match = (path: string): Routes[string] | undefined =>
    byPath.get(path) ?? byPath.get(`${path.slice(0, path.lastIndexOf('/'))}/*`)

  function dispatch(request: IncomingMessage, response: ServerResponse): void | Promise<void> {
    const { url = '', method } = request
    const route = byPath.get(url) ?? match(url.replace(/\/?(\?.*)?$/s, ''))
    // A load balancer probes under whatever name it likes.
    if (url !== '/live' || request.headers.origin) access.check(request, response)
    if (!route) throw new HttpError(404, 'no such route; GET /services lists what this node serves')
    const handler =
      method === 'POST' ? route.POST : method === 'GET' || method === 'HEAD' ? route.GET : undefined
    if (handler) return handler(request, response)
    const allowed = Object.keys(route).join(', ')
    response.setHeader('allow', allowed)
    if (method !== 'OPTIONS') throw new HttpError(405, `this route takes ${allowed}`)
    response.writeHead(204, {
      'access-control-allow-methods': allowed,
      'access-control-allow-headers': '*, authorization',
      'access-control-max-age': '7200',
    })
    response.end()
  }

  return async (request, response) => {
    try {
      await dispatch(request, response)
    } catch (error) {
      // A store says for itself that it has failed, and once.
      const known = error instanceof StoreError ? storeAway : error instanceof HttpError ? error : undefined
      if (!known) log.error({ err: error }, 'a request failed')
      const { status, message } = known ?? { status: 500, message: 'internal error' }
      if (response.headersSent || error instanceof UnconfirmedError) response.destroy()
      else sendJson(response, status, { error: message })
    } finally {
      releaseBody(request)
    }
  }
}
