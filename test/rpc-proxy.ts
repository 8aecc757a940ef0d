import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

/** Sits in front of a chain's RPC on loopback, counts its methods, and can refuse them. */
export async function startRpcProxy(target: string) {
  const proxy = {
    url: '',
    methods: [] as string[],
    refuses: (_method: string, _params: unknown[]): boolean => false,
    stop: () => once(server.close(), 'close'),
  }
  const server = createServer(async (request, response) => {
    const body = await text(request)
    const { id, method, params } = JSON.parse(body)
    proxy.methods.push(method)
    response.setHeader('content-type', 'application/json').setHeader('connection', 'close')
    const refusal = JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32602, message: 'refused' } })
    if (proxy.refuses(method, params)) return response.end(refusal)
    const forwarded = fetch(target, { method: 'POST', body, headers: { 'content-type': 'application/json' } })
    response.end(await forwarded.then((answer) => answer.text()).catch(() => refusal))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return proxy
}
