import { text } from 'node:stream/consumers'
import { serve } from './loopback.ts'

/** Sits in front of a chain's RPC on loopback, counts its methods, and can refuse them. */
export async function startRpcProxy(target: string) {
  const proxy = {
    methods: [] as string[],
    refuses: (_method: string, _params: unknown[]): boolean => false,
  }
  const server = await serve(async (request, response) => {
    const body = await text(request)
    const { id, method, params } = JSON.parse(body)
    proxy.methods.push(method)
    response.setHeader('content-type', 'application/json').setHeader('connection', 'close')
    const refusal = JSON.stringify({ jsonrpc: '2.0', id, error: { code: -32602, message: 'refused' } })
    if (proxy.refuses(method, params)) return response.end(refusal)
    const forwarded = fetch(target, { method: 'POST', body, headers: { 'content-type': 'application/json' } })
    response.end(await forwarded.then((answer) => answer.text()).catch(() => refusal))
  })
  return Object.assign(proxy, server)
}
