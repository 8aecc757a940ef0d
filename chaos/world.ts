import { randomBytes } from 'node:crypto'
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { transformSync } from 'esbuild'
import getPort from 'get-port'
import { parseEther } from 'viem'
import { migrationsFolder, packageRoot } from '../cli/stack/package-root.ts'
import { answers, loopback } from '../cli/stack/parts.ts'
import { Supervisor } from '../cli/stack/supervisor.ts'
import { createLogger } from '../node-runtime/log.ts'
import * as Chain from '../sdk/chain/Chain.ts'
import * as Turns from '../sdk/chain/Turns.ts'
import type { Deployment } from '../sdk/protocol/Deployment.ts'
import type { Service } from '../sdk/protocol/Service.ts'
import type { Resources } from '../server/context.ts'
import { connect } from '../server/database.ts'
import { parseEnvironment } from '../server/environment.ts'
import { migrate } from '../server/migrate.ts'
import { type Person, person, startChain, type TestChain } from '../test/chain.ts'
import { superviseDatabase } from '../test/database-server.ts'
import { serveFacilitator } from '../test/facilitator.ts'
import { startMarket } from '../test/market.ts'
import { startTcpProxy, type TcpProxy } from '../test/tcp-proxy.ts'
import { type Provider, startProvider } from './provider.ts'
import tools from './tools.ts'

export const farebox = join(packageRoot, 'bin/farebox.js')
export const price = 1000n

export interface Seller {
  service: Service
  hotKey: Person
  /** In front of its node, or its replicas. */
  balancer: TcpProxy
  ports: number[]
  /** Their names under the supervisor. */
  parts: string[]
}

export interface World {
  folder: string
  /** The chain itself. The product sees it through `provider`, which `deployment` names. */
  chain: TestChain
  provider: Provider
  deployment: Deployment
  server: Resources
  marketUrl: string
  token: string
  /** A node with the embedded store, and one with two replicas on PostgreSQL. */
  sellers: [Seller, Seller]
  workers: string[]
  pidOf(part: string): number | undefined
  /** How often each part has come back. */
  restarts: Map<string, number>
  /** Parts that have been given a reason to exit. */
  doomed: Set<string>
  /** Any other exit. */
  crashes: string[]
  /** Runs `work` while no fault is being made on the chain. */
  inChainLane<Result>(work: () => Promise<Result>): Promise<Result>
  /** Stops the nodes and workers, so that their stores can be read. */
  stopParts(): Promise<void>
}

/** Short timers, so that each fault plays out in seconds. Nothing that bears on money is changed. */
const settings = { relays: 'none', pollSeconds: 0.5, feeBumpSeconds: 1, replicaLeaseSeconds: 1.5 }

/** The built programs on a chain and a PostgreSQL of their own. `defer` is given all that must be stopped. */
export async function startWorld(folder: string, defer: (stop: () => unknown) => void): Promise<World> {
  const [restarts, doomed, crashes] = [new Map<string, number>(), new Set<string>(), [] as string[]]
  const supervise = (name: string): Supervisor =>
    new Supervisor({
      logs: join(folder, name),
      longestPauseMs: 200,
      onRestarted: (part) => restarts.set(part, (restarts.get(part) ?? 0) + 1),
      onDied(part, how) {
        if (!doomed.delete(part) && !how.includes('could not start')) crashes.push(`${part}: ${how}`)
      },
    })
  const [base, supervisor] = [supervise('database-logs'), supervise('logs')]
  defer(() => base.stop())
  const [chain, databaseUrl] = await Promise.all([
    startChain(),
    superviseDatabase(base, folder, { max_wal_size: '64MB' }),
  ])
  defer(chain.stop)
  const provider = await startProvider(chain.deployment.rpc)
  defer(provider.stop)
  const deployment = { ...chain.deployment, rpc: provider.url }
  const [token, secret] = [randomBytes(16).toString('hex'), randomBytes(16).toString('hex')]
  const source = readFileSync(new URL('tools.ts', import.meta.url), 'utf8')
  writeFileSync(join(folder, 'tools.mjs'), transformSync(source, { loader: 'ts' }).code)
  writeFileSync(join(folder, 'deployment.json'), JSON.stringify(deployment))
  mkdirSync(join(folder, 'runs'))

  const log = createLogger('info', {
    write: (line) => appendFileSync(join(folder, 'logs/facilitator.log'), line),
  })
  await migrate(databaseUrl, migrationsFolder)
  const [db, remote] = [connect(databaseUrl), Chain.connect(deployment)]
  defer(() => db.$disconnect())
  const facilitator = await serveFacilitator(remote, db, { onError: (error) => log.warn({ err: error }) })
  defer(facilitator.stop)
  const market = await startMarket(deployment, facilitator.url)
  defer(market.stop)
  defer(() => supervisor.stop())

  async function sell(parts: string[], nodeDatabase: string): Promise<Seller> {
    const ports = await Promise.all(parts.map(() => getPort({ host: '127.0.0.1' })))
    const [balancer, owner, hotKey] = [await startTcpProxy(ports), await chain.buyer(), person()]
    defer(balancer.stop)
    await chain.test.setBalance({ address: hotKey.address, value: parseEther('1000') })
    const endpoint = `${loopback(balancer.port)}/mcp`
    const service = await chain.service({ owner, hotKey, endpoint, pricePerCall: price })
    market.list(
      service,
      tools.map(({ definition }) => definition),
    )
    const env = {
      FAREBOX_HOT_KEY: hotKey.key,
      FAREBOX_NODE_TOKEN: token,
      FAREBOX_NODE_DATABASE_URL: nodeDatabase,
      FAREBOX_CHAOS_RUNS: join(folder, 'runs'),
    }
    const starts = parts.map((name, index) => {
      const [config, port] = [join(folder, `${name}.json`), ports[index] as number]
      const services = [{ id: `${service.id}`, tools: 'tools.mjs' }]
      writeFileSync(
        config,
        JSON.stringify({ deployment: 'deployment.json', data: name, port, services, settings }),
      )
      const args = [farebox, 'node', '--config', config]
      const isReady = (): Promise<boolean> => answers(`${loopback(port)}/live`)
      return supervisor.start({ name, command: process.execPath, args, env, isReady })
    })
    await Promise.all(starts)
    return { service, hotKey, balancer, ports, parts }
  }
  const sellers = await Promise.all([sell(['node'], ''), sell(['replica-1', 'replica-2'], databaseUrl)])

  const env = {
    DATABASE_URL: databaseUrl,
    FAREBOX_DEPLOYMENT: join(folder, 'deployment.json'),
    FAREBOX_ENCRYPTION_KEY: secret,
    NEXTAUTH_SECRET: secret,
    NEXTAUTH_URL: new URL(facilitator.url).origin,
  }
  const inTurn = Turns.create()
  const workers = ['worker-1', 'worker-2']
  await Promise.all(
    workers.map((name) => {
      const log = join(folder, 'logs', `${name}.log`)
      const starts = (): number =>
        readFileSync(log, { encoding: 'utf8', flag: 'a+' }).split('worker started').length
      let before = 0
      return supervisor.start({
        name,
        command: process.execPath,
        args: [farebox, 'worker'],
        env,
        async prepare() {
          before = starts()
        },
        isReady: async () => starts() > before,
      })
    }),
  )

  return {
    folder,
    chain,
    provider,
    deployment,
    server: { env: parseEnvironment(env), db, chain: remote },
    marketUrl: market.url,
    token,
    sellers,
    workers,
    pidOf: (part) => supervisor.pids[part] ?? base.pids[part],
    restarts,
    doomed,
    crashes,
    inChainLane: (work) => inTurn('chain', work),
    stopParts: () => supervisor.stop(),
  }
}
