import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import getPort from 'get-port'
import { createLogger, demoTools, type NodeOptions, startNode, type Tool } from '../node-runtime/index.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import type * as Voucher from '../sdk/protocol/Voucher.ts'
import * as Wire from '../sdk/protocol/Wire.ts'
import { type Person, person, type TestChain } from './chain.ts'

export type TestNode = Awaited<ReturnType<typeof startTestNode>>

export interface TestNodeOptions extends Partial<Omit<NodeOptions, 'services'>> {
  /** One service each, by default the demo tools at $0.001. */
  services?: ({ price?: bigint } & Partial<Omit<NodeOptions['services'][number], 'id'>>)[]
  tools?: readonly Tool[]
  price?: bigint
  /** By default a new operator, so that nodes on one chain never share a hot key. */
  owner?: Person
  hotKey?: Person
}

/** Lists services on the chain and starts a real node for them, in this process, on a free port. */
export async function startTestNode(chain: Omit<TestChain, 'stop'>, options: TestNodeOptions = {}) {
  const {
    tools = demoTools,
    price = 1000n,
    services: wanted = [{}],
    owner: _owner,
    hotKey: _key,
    ...rest
  } = options
  const [owner, hotKey] = [options.owner ?? (await chain.buyer()), options.hotKey ?? person()]
  await chain.test.setBalance({ address: hotKey.address, value: 10n ** 19n })
  const port = await getPort({ host: '127.0.0.1' })
  const url = `http://127.0.0.1:${port}`
  const services: Service[] = []
  for (const service of wanted) {
    const endpoint = (id: bigint) => `${url}/s/${id}/mcp`
    services.push(await chain.service({ owner, hotKey, endpoint, pricePerCall: service.price ?? price }))
  }

  const logs: string[] = []
  const nodeOptions = {
    chain: { deployment: chain.deployment, hotKey: hotKey.key },
    services: wanted.map(({ price: _price, ...service }, index) => ({
      tools,
      ...service,
      id: (services[index] as Service).id,
    })),
    folder: mkdtempSync(join(tmpdir(), 'farebox-node-')),
    token: 'a-token-for-the-tests',
    log: createLogger('info', { write: (line) => logs.push(line) }),
    port,
    ...rest,
    settings: { drainSeconds: 1, ...rest.settings },
  }
  let node = await startNode(nodeOptions)
  const [service] = services as [Service]
  const bearer = { authorization: `Bearer ${nodeOptions.token}` }

  async function post(path: string, body: unknown, headers: Record<string, string> = {}) {
    const text = typeof body === 'string' ? body : JSON.stringify(body)
    const response = await fetch(new URL(path, url), {
      method: 'POST',
      body: text,
      headers: { connection: 'close', ...headers },
    })
    return { status: response.status, body: JSON.parse((await response.text()) || 'null') }
  }

  return {
    url,
    service,
    services,
    owner,
    hotKey,
    options: nodeOptions,
    bearer,
    /** The node's log, as JSON lines. */
    logs,
    post,

    /** One bare `tools/call`; gives the JSON-RPC response. */
    async call(
      name: string,
      args: unknown,
      voucher?: Voucher.Signed,
      meta?: Record<string, unknown>,
      on = service,
    ) {
      const params = { name, arguments: args, payment: voucher && Wire.toPayment(voucher), _meta: meta }
      return (await post(on.endpoint, { jsonrpc: '2.0', id: 1, method: 'tools/call', params })).body
    },

    /** `POST /settle` as the operator. */
    settle: (sessionId: bigint) => post('/settle', { sessionId: `${sessionId}` }, bearer),

    /** Stops the node and keeps its data. */
    pause: () => node.close(),

    /** Starts it again on the same port and data, stopping it first if need be. */
    async restart(changes: Partial<NodeOptions> = {}) {
      await node.close()
      node = await startNode({ ...nodeOptions, ...changes })
    },

    async stop() {
      await node.close()
      rmSync(nodeOptions.folder, { recursive: true, force: true })
    },
  }
}
