import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { Pool } from 'undici'
import type { Hex } from 'viem'
import { until } from './patience.ts'

interface Request {
  id: unknown
  method: string
  params: [{ fromBlock: Hex; toBlock: Hex }] & [Hex]
}

/** The RPC that every part of the product uses: the test chain's, with a hosted provider's bad habits. */
export interface Provider {
  url: string
  /** While it is set, no request is answered. */
  stall?: Promise<unknown>
  widestLogRange?: number
  requestsPerSecond?: number
  /** How many requests a limit has refused. */
  refusals: number
  /** Awaited before a transaction is passed on. */
  onTransaction?(raw: Hex): Promise<void>
  /** Runs `work` with no request under way, so that nobody sees the chain between two states. */
  alone<Result>(work: () => Promise<Result>): Promise<Result>
  stop(): Promise<void>
}

export async function startProvider(rpc: string): Promise<Provider> {
  const chain = new Pool(rpc)
  const headers = { 'content-type': 'application/json' }
  const window = { second: 0, requests: 0 }
  let underWay = 0

  function isOverRate(): boolean {
    const second = Math.floor(Date.now() / 1000)
    Object.assign(window, { second, requests: second === window.second ? window.requests + 1 : 1 })
    return window.requests > (provider.requestsPerSecond ?? Number.POSITIVE_INFINITY)
  }

  async function answer(request: Request): Promise<string> {
    const { id, method, params } = request
    const range = method === 'eth_getLogs' ? Number(params[0].toBlock) - Number(params[0].fromBlock) + 1 : 0
    if (range > (provider.widestLogRange ?? range)) {
      provider.refusals++
      return JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32602, message: 'range is too wide' } })
    }
    while (provider.stall) await provider.stall
    underWay++
    try {
      if (method === 'eth_sendRawTransaction') await provider.onTransaction?.(params[0])
      const { body } = await chain.request({
        path: '/',
        method: 'POST',
        headers,
        body: JSON.stringify(request),
      })
      return await body.text()
    } finally {
      underWay--
    }
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    try {
      const body: Request | Request[] = JSON.parse(await text(request))
      if (isOverRate()) {
        provider.refusals++
        return void response.writeHead(429).end('too many requests')
      }
      const json = Array.isArray(body) ? `[${await Promise.all(body.map(answer))}]` : await answer(body)
      response.writeHead(200, headers).end(json)
    } catch {
      response.destroy()
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const provider: Provider = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    refusals: 0,
    alone(work) {
      const working = until(() => underWay === 0, 30_000, 2)
        .then(work)
        .finally(() => {
          provider.stall = undefined
        })
      provider.stall = working.catch(() => {})
      return working
    },
    async stop() {
      server.close().closeAllConnections()
      await chain.destroy()
    },
  }
  return provider
}
