import assert from 'node:assert/strict'
import { createTRPCUntypedClient, httpLink } from '@trpc/client'
import superjson from 'superjson'
import type { Person } from '../../test/chain.ts'

/** One visitor's requests to the web app, with their cookies. */
export class Browser {
  readonly #cookies = new Map<string, string>()
  readonly trpc: ReturnType<typeof createTRPCUntypedClient>

  constructor(private readonly web: string) {
    const headers = (): Record<string, string> => this.#headers()
    this.trpc = createTRPCUntypedClient({
      links: [httpLink({ url: `${web}/api/trpc`, transformer: superjson, headers })],
    })
  }

  #headers(): Record<string, string> {
    return { cookie: [...this.#cookies.values()].join('; ') }
  }

  /** Rejects unless the answer is a success. */
  async fetch(
    path: string,
    init: RequestInit & { headers?: Record<string, string> } = {},
  ): Promise<Response> {
    const response = await fetch(this.web + path, {
      ...init,
      headers: { ...this.#headers(), ...init.headers },
    })
    if (!response.ok)
      assert.fail(`${path} answered ${response.status}: ${(await response.text()).slice(0, 300)}`)
    for (const cookie of response.headers.getSetCookie())
      this.#cookies.set(cookie.replace(/=.*/, ''), cookie.replace(/;.*/, ''))
    return response
  }

  async text(path: string, init?: Parameters<Browser['fetch']>[1]): Promise<string> {
    return (await this.fetch(path, init)).text()
  }

  /** Reads a stream only as far as it takes to match. */
  async readUntil(path: string, wanted: RegExp): Promise<string> {
    let text = ''
    const { body } = await this.fetch(path)
    for await (const piece of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      text += piece
      if (wanted.test(text)) return text
    }
    return assert.fail(`${path} never said ${wanted}: ${text.slice(0, 300)}`)
  }

  /** Has a challenge signed, and gives the request that signs in with it. */
  async prepareSignIn(person: Person): Promise<() => Promise<string>> {
    const message = String(
      await this.trpc.mutation('wallet.challenge', { address: person.address, origin: this.web }),
    )
    const { csrfToken } = JSON.parse(await this.text('/api/auth/csrf'))
    const signature = await person.signMessage({ message })
    const body = new URLSearchParams({ message, signature, csrfToken, json: 'true' })
    return () => this.text('/api/auth/callback/ethereum', { method: 'POST', body })
  }
}
