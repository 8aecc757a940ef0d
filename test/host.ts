import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import getPort from 'get-port'
import { type Address, parseEther } from 'viem'
import { createLogger } from '../node-runtime/index.ts'
import * as Chain from '../sdk/chain/Chain.ts'
import * as Listing from '../sdk/chain/Listing.ts'
import { rpcRequest } from '../sdk/client/rpc.ts'
import type * as Voucher from '../sdk/protocol/Voucher.ts'
import * as Wire from '../sdk/protocol/Wire.ts'
import { type HostOptions, startHost } from '../server/hosting/host/host.ts'
import { requireHosted, tokenOf } from '../server/hosting/hosted-node.ts'
import type { Source } from '../server/hosting/source.ts'
import type { Person, TestChain } from './chain.ts'
import type { TestServer } from './server.ts'

interface Terms {
  owner: Person
  source?: Source
  tools?: string[]
  price?: bigint
}

/** What the wizard does, with the owner's key for a wallet. */
export async function listHosted(
  chain: Omit<TestChain, 'stop'>,
  api: ReturnType<TestServer['as']>,
  terms: Terms,
) {
  const { owner, source = { kind: 'pack', pack: 'time' }, tools = ['convert_time'], price = 1000n } = terms
  const category = 'mcp:hosted'
  const { hotKey, service } = await api.hosting.add({
    source,
    tools,
    name: 'Hosted',
    summary: '',
    category,
    price,
  })
  await Chain.send(chain, owner, { to: hotKey, value: parseEther('1') })
  const listing = await Listing.publish(chain, {
    owner,
    hotKey: { address: hotKey, signTypedData: () => api.hosting.consent() },
    category,
    endpoint: service.endpoint,
    pricePerCall: price,
  })
  return { id: service.id, hotKey, listing }
}

/** Gives a test server a real host, which acts only when the test calls `step`. */
export async function attachHost(server: TestServer, options: HostOptions = {}) {
  const { chain, env } = server
  const [port, data] = [await getPort({ host: '127.0.0.1' }), mkdtempSync(join(tmpdir(), 'farebox-host-'))]
  env.hosting = { url: `http://127.0.0.1:${port}/nodes`, mostNodes: 100, data, port, address: '127.0.0.1' }
  const logs: string[] = []
  const log = createLogger('info', { write: (line) => logs.push(line) })
  let host = await startHost(server, { log, ...options })

  async function step() {
    await server.index()
    await Promise.all(await host.step())
  }

  /** Lists a hosted service, by default for a new operator, and starts it. */
  async function sell(terms: Partial<Terms> = {}) {
    const owner = terms.owner ?? (await chain.buyer())
    const api = server.as(owner.address)
    const { id, hotKey, listing } = await listHosted(chain, api, { ...terms, owner })
    await step()

    async function call(name: string, args: object, voucher?: Voucher.Signed) {
      const params = { name, arguments: args, payment: voucher && Wire.toPayment(voucher) }
      const body = JSON.stringify(rpcRequest('tools/call', params))
      const response = await fetch(listing.endpoint, {
        method: 'POST',
        body,
        headers: { connection: 'close' },
      })
      return { status: response.status, ...(await response.json()) }
    }
    return { owner, api, id, hotKey, listing, call }
  }

  return {
    data,
    logs,
    step,
    sell,
    tokenOf: async (operator: Address) => tokenOf(env, await requireHosted(server.db, operator)),
    async restart(changes: HostOptions = {}) {
      await host.close()
      host = await startHost(server, { log, ...options, ...changes })
      await step()
    },
    async stop() {
      await host.close()
      rmSync(data, { recursive: true, force: true })
    },
  }
}
