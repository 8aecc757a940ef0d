import { afterAll } from 'vitest'
import { attachHost } from '../host.ts'
import { startTestNode } from '../node.ts'
import { type Area, secret } from './case.ts'

export const hosting: Area = async (server, owner, stranger) => {
  const { chain } = server
  const host = await attachHost(server)
  const upstream = await startTestNode(chain, { price: 0n })
  const source = { kind: 'mcp', url: upstream.service.endpoint, key: `${secret}-key` } as const
  const hosted = await host.sell({ owner, source, tools: ['echo'] })
  const { hosting, operate } = server.as(owner.address)
  const draft = { source, tools: [secret], name: secret, summary: '', category: 'mcp:test', price: 1n }
  const spare = await hosting.add(draft)
  const session = await chain.session({ buyer: stranger, service: hosted.listing })
  await server.index()

  // The hosted node stands in for one of the owner's own.
  const [url, token] = [hosted.listing.endpoint, await host.tokenOf(owner.address)]
  await operate.connect({ url, token })
  afterAll(() => Promise.all([host.stop(), upstream.stop()]))

  return {
    'operate.overview': { kind: 'reads', input: { page: 1 }, shows: secret },
    'operate.activity': { kind: 'reads', shows: hosted.id },
    'operate.sessions': { kind: 'reads', input: {}, shows: stranger.address },
    'operate.fuel': { kind: 'signed-in', input: { address: owner.address } },
    'operate.settle': { kind: 'signed-in', input: { id: session.id } },
    'operate.connect': { kind: 'writes', input: { url, token } },
    'operate.disconnect': { kind: 'writes', input: { url: url.replace(/\/mcp$/, '') } },
    'hosting.offer': { kind: 'signed-in' },
    'hosting.node': { kind: 'reads', shows: secret },
    'hosting.config': { kind: 'reads', shows: source.url },
    'hosting.inspect': { kind: 'signed-in', input: source },
    'hosting.consent': { kind: 'signed-in' },
    'hosting.add': { kind: 'writes', input: { ...draft, name: 'Another', tools: ['echo'] } },
    'hosting.replaceKey': { kind: 'writes', input: { id: hosted.id, key: 'another-key' } },
    'hosting.remove': { kind: 'writes', input: { id: spare.service.id } },
    'hosting.setRunning': { kind: 'writes', input: { isRunning: false } },
    'hosting.removeNode': { kind: 'signed-in' },
  }
}
