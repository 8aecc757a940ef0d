import { randomUUID } from 'node:crypto'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import getPort from 'get-port'
import { hexToBytes } from 'viem'
import type { Source } from '../node-runtime/upstreams/source.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import type { Session } from '../sdk/protocol/Session.ts'
import * as Voucher from '../sdk/protocol/Voucher.ts'
import * as Wire from '../sdk/protocol/Wire.ts'
import { loadNativeCrypto } from '../sdk/system/native-crypto.ts'
import type { Person, TestChain } from '../test/chain.ts'
import type { Contender } from './contest.ts'
import { post, type Shot } from './load.ts'
import { type ServerProcess, startServer } from './server-process.ts'

export interface FareboxNode extends ServerProcess {
  service: Service
  token: string
  /** A `GET` as the operator. */
  get(path: string): Promise<Response>
  /** Stops the process and starts another on the same data. */
  restart(): Promise<void>
}

export interface NodeShape {
  /** Sells this server's `echo`. */
  upstream?: Source
  /** Sells this module's tools. */
  tools?: URL
  databaseUrl?: string
  /** A script that the node's process loads first. */
  preload?: URL
}

/** `farebox node` as it ships, with default settings, selling the demo tools at $0.001 on a real chain. */
export async function startFareboxNode(
  chain: TestChain,
  { upstream, tools, databaseUrl = '', preload }: NodeShape = {},
): Promise<FareboxNode> {
  const port = await getPort({ host: '127.0.0.1' })
  const service = await chain.service({ endpoint: `http://127.0.0.1:${port}/mcp` })
  const folder = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
  const config = join(folder, 'farebox-node.json')
  await writeFile(join(folder, 'deployment.json'), JSON.stringify(chain.deployment))
  await writeFile(
    config,
    JSON.stringify({
      deployment: 'deployment.json',
      port,
      upstreams: upstream && { sold: upstream },
      services: [
        {
          id: `${service.id}`,
          ...(upstream
            ? { upstream: 'sold', tools: ['echo'] }
            : { tools: tools ? fileURLToPath(tools) : 'demo' }),
        },
      ],
    }),
  )
  const token = randomUUID()
  const env = {
    FAREBOX_HOT_KEY: chain.hotKey.key,
    FAREBOX_NODE_TOKEN: token,
    FAREBOX_NODE_DATABASE_URL: databaseUrl,
    ...(preload && { NODE_OPTIONS: `--import=${preload}` }),
  }
  const start = (): Promise<ServerProcess> =>
    startServer(new URL('../bin/farebox.js', import.meta.url), ['node', '--config', config], env)
  let server = await start()
  return {
    url: server.url,
    service,
    token,
    get: (path) => fetch(server.url + path, { headers: { authorization: `Bearer ${token}` } }),
    usage: () => server.usage(),
    async restart() {
      await server.stop()
      server = await start()
    },
    async stop() {
      await server.stop()
      await rm(folder, { recursive: true })
    },
  }
}

export interface Payer {
  session: Pick<Session, 'id' | 'price'>
  /** What has been signed so far. */
  total: bigint
}

export interface PaidLoad {
  buyer: Person
  /** For each connection, the sessions that it goes round. */
  payers: Payer[][]
  callsEach: number
  /** The name of `echo`'s argument, when it is not `text`. */
  argument?: string
  /** Goes in front of each call's text. */
  padding?: string
  /** More `_meta` for a call, such as its action. */
  meta?(args: Record<string, string>): Record<string, unknown>
}

/** Paid `echo` calls as Farebox's client sends them: with an idempotency key, so each response is stored too. */
export async function paidLoad(chain: TestChain, node: FareboxNode, load: PaidLoad): Promise<Contender> {
  const vouchers = Voucher.scheme(chain.domain, await loadNativeCrypto())
  const secretKey = hexToBytes(load.buyer.key)

  function shot(payer: Payer): Shot {
    payer.total += payer.session.price
    const text = `${load.padding ?? ''}call ${payer.total} of ${payer.session.id}`
    const args = { [load.argument ?? 'text']: text }
    const payment = Wire.toPayment(
      vouchers.sign({ sessionId: payer.session.id, cumulativeAmount: payer.total }, secretKey),
    )
    const _meta = { [Wire.meta.idempotencyKey]: randomUUID(), ...load.meta?.(args) }
    const params = { name: 'echo', arguments: args, payment, _meta }
    return post(
      node.service.endpoint,
      { jsonrpc: '2.0', id: 1, method: 'tools/call', params },
      JSON.stringify(text).slice(1),
    )
  }

  let made = 0
  return {
    server: node,
    lanes() {
      const first = made
      made += load.callsEach
      return load.payers.map((lane) =>
        Array.from({ length: load.callsEach }, (_, n) => shot(lane[(first + n) % lane.length] as Payer)),
      )
    },
  }
}

/** Has the node settle, and checks that the chain paid out exactly what was signed. */
export async function assertSettles(node: FareboxNode, payers: readonly Payer[]): Promise<void> {
  async function settle({ session, total }: Payer): Promise<void> {
    const response = await fetch(`${node.url}/settle`, {
      method: 'POST',
      headers: { authorization: `Bearer ${node.token}` },
      body: JSON.stringify({ sessionId: `${session.id}` }),
    })
    if (response.status === 202) return settle({ session, total })
    const answer: { cumulativeAmount?: string } = await response.json()
    if (answer.cumulativeAmount !== `${total}`)
      throw new Error(`Session ${session.id} owed ${total}: ${JSON.stringify(answer)}`)
  }
  await Promise.all(payers.map(settle))
}
