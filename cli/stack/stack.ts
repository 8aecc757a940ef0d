import { rm } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Deployer from '../../sdk/chain/Deployer.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import { migrate } from '../../server/migrate.ts'
import { loadSecrets, lockFolder, replaceFile } from './data-folder.ts'
import { endLeftovers } from './leftovers.ts'
import { startLocalChain } from './local-chain.ts'
import { migrationsFolder } from './package-root.ts'
import { hostPart, loopback, nodePart, relayPart, webPart, workerPart } from './parts.ts'
import { assertFree, portsAt } from './ports.ts'
import { startPostgres } from './postgres.ts'
import { embeddedPrograms } from './postgres-programs.ts'
import { awaitSeeded, seed } from './seed.ts'
import { seededServices } from './seeded-services.ts'
import { type StackFile, stackFilePath } from './stack-file.ts'
import { Supervisor } from './supervisor.ts'

export interface StackOptions {
  data: string
  /** Has the data folder removed when the stack ends. */
  isThrowAway?: boolean
  portOffset: number
  /** Serves the web app with `next dev`. */
  dev?: boolean
  /** Used in place of the embedded PostgreSQL. */
  databaseUrl?: string
  /** Takes the stack down, while it starts too. */
  signal?: AbortSignal
  /** Told, a line at a time, what has started, died and come back. */
  say(line: string): void
}

export interface Stack {
  file: StackFile
  stop(): Promise<void>
}

/** Starts the whole marketplace on loopback, and resolves when the seeded services are in its catalogue. */
export async function startStack(options: StackOptions): Promise<Stack> {
  const { databaseUrl, signal, say } = options
  const folder = resolve(options.data)
  const [lock, logs] = [await lockFolder(folder), join(folder, 'logs')]
  await endLeftovers(logs)
  let publish: (() => StackFile) | undefined
  const supervisor = new Supervisor({
    logs,
    lock,
    onDied: (name, how) => say(`The ${name} stopped (${how}). Restarting it.`),
    onRestarted(name) {
      publish?.()
      say(`The ${name} is back.`)
    },
  })
  const stop = (): Promise<void> => supervisor.stop()
  signal?.addEventListener('abort', stop)
  try {
    signal?.throwIfAborted()
    const path = stackFilePath(folder)
    supervisor.removeOnExit(path, 'first')
    if (options.isThrowAway) supervisor.removeOnExit(folder, 'last')
    await rm(path, { force: true })
    await assertFree({ ...portsAt(options.portOffset), ...(databaseUrl && { database: undefined }) })
    const described = await startParts(supervisor, folder, options)
    publish = () => {
      const pids: StackFile['pids'] = { up: process.pid, ...supervisor.pids }
      const file = { ...described, node: { ...described.node, pid: pids.node }, pids }
      replaceFile(path, `${JSON.stringify(file, null, 2)}\n`)
      return file
    }
    return { file: publish(), stop }
  } catch (error) {
    await stop()
    throw error
  }
}

async function startParts(
  supervisor: Supervisor,
  folder: string,
  { portOffset, dev = false, databaseUrl, say }: StackOptions,
): Promise<Omit<StackFile, 'pids'>> {
  const ports = portsAt(portOffset)
  const secrets = await loadSecrets(folder)
  const [web, nodeUrl] = [loopback(ports.web), loopback(ports.node)]
  const deploymentFile = join(folder, 'deployment.json')

  async function database(): Promise<string> {
    const url =
      databaseUrl ??
      (await startPostgres(supervisor, {
        programs: embeddedPrograms(folder, supervisor),
        folder: join(folder, 'database'),
        port: ports.database,
        password: secrets.databasePassword,
      }))
    await migrate(url, migrationsFolder)
    say(databaseUrl ? 'The database at DATABASE_URL is migrated.' : 'The database is up.')
    return url
  }

  async function chain(): Promise<Chain.Chain> {
    const rpc = await startLocalChain(supervisor, join(folder, 'chain'), ports.chain)
    const deployment = { ...(await Deployer.local(rpc)), relays: [`ws://127.0.0.1:${ports.relay}`] }
    replaceFile(deploymentFile, JSON.stringify(deployment, null, 2))
    const connected = Chain.connect(deployment)
    await seed(connected, nodeUrl)
    say(`The chain is up, with the contracts and ${seededServices.length} services.`)
    return connected
  }

  const [url, { deployment, client }] = await Promise.all([
    database(),
    chain(),
    supervisor.start(relayPart(folder, ports.relay)),
  ])
  const env = {
    DATABASE_URL: url,
    FAREBOX_DEPLOYMENT: deploymentFile,
    FAREBOX_RPC: deployment.rpc,
    FAREBOX_FACILITATOR_KEY: DevKeys.key(deployment, 'facilitator'),
    NEXTAUTH_URL: web,
    NEXTAUTH_SECRET: secrets.authSecret,
    FAREBOX_ENCRYPTION_KEY: secrets.encryptionKey,
    FAREBOX_HOST_URL: loopback(ports.host),
  }
  async function nodeThenWorker(): Promise<void> {
    await supervisor.start(nodePart(folder, ports.node))
    say('The node is up.')
    // Any sooner, its first probes would find the node down.
    await supervisor.start(workerPart(env, () => client.getBlockNumber({ cacheTime: 0 })))
    say('The indexer has caught up.')
  }
  await Promise.all([
    supervisor.start(webPart(env, ports.web, dev)).then(() => say('The web app is up.')),
    supervisor.start(hostPart(env, folder, ports.host)).then(() => say('The host is up.')),
    nodeThenWorker(),
  ])
  await awaitSeeded(web, AbortSignal.timeout(120_000)).catch((cause: Error) => {
    throw new Error(
      `The catalogue did not come up: ${cause.message}. See the logs in ${join(folder, 'logs')}.`,
    )
  })
  const node = { url: nodeUrl, token: secrets.nodeToken }
  return { web, ...deployment, node, facilitator: `${web}/api/facilitator`, database: url }
}
