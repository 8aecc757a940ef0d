import { hash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { isIP } from 'node:net'
import type { Settings } from '../settings.ts'
import { HttpError } from './messages.ts'

function hostname(url: string): string {
  return URL.parse(url)?.hostname.replace(/^\[|\]$/g, '') ?? ''
}

function isLoopback(name: string): boolean {
  return name === 'localhost' || name === '::1' || (isIP(name) === 4 && name.startsWith('127.'))
}

/** Who may reach the node from where. */
export class Access {
  readonly #settings: Settings
  readonly #endpoints: () => string[]
  readonly #tokenHash: Buffer
  #lastGoodHost: string | undefined

  constructor(settings: Settings, token: string, endpoints: () => string[]) {
    this.#settings = settings
    this.#endpoints = endpoints
    this.#tokenHash = hash('sha256', token, 'buffer')
  }

  /**
   * Keeps a web page from reaching a private node through its visitor's browser. DNS rebinding needs a name,
   * so an address is always a good Host. A node with a public endpoint takes any Origin: it uses no cookies,
   * so a page gains nothing that it could not get by itself.
   */
  check({ headers: { host = '', origin } }: IncomingMessage, response: ServerResponse): void {
    if (host !== this.#lastGoodHost) {
      const name = hostname(`http://${host}`)
      const known = [...this.#endpoints().map(hostname), ...this.#settings.hosts]
      if (!isIP(name) && !isLoopback(name) && !known.includes(name)) {
        throw new HttpError(403, 'this node does not serve that Host; its operator can add it to `hosts`')
      }
      this.#lastGoodHost = host
    }
    if (origin === undefined) return
    const isPublic = this.#endpoints().some((endpoint) => !isLoopback(hostname(endpoint)))
    if (!isPublic && !isLoopback(hostname(origin)) && !this.#settings.origins.includes(origin)) {
      throw new HttpError(403, 'this node does not serve that Origin; its operator can add it to `origins`')
    }
    response.setHeader('access-control-allow-origin', '*').setHeader('access-control-expose-headers', '*')
  }

  requireToken(request: IncomingMessage, response: ServerResponse): void {
    if (this.hasToken(request)) return
    response.setHeader('www-authenticate', 'Bearer')
    throw new HttpError(401, "send the node's token as `Authorization: Bearer <token>`")
  }

  hasToken({ headers }: IncomingMessage): boolean {
    const [, token] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '') ?? []
    return token !== undefined && timingSafeEqual(hash('sha256', token, 'buffer'), this.#tokenHash)
  }
}
