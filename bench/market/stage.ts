import { setTimeout as sleep } from 'node:timers/promises'
import { loadSecrets } from '../../cli/stack/data-folder.ts'
import { loopback } from '../../cli/stack/parts.ts'
import { portsAt } from '../../cli/stack/ports.ts'
import type { Resources } from '../../server/context.ts'
import { connect } from '../../server/database.ts'
import { parseEnvironment } from '../../server/environment.ts'
import { appRouter } from '../../server/router.ts'
import { attachChain, type Person, type TestChain } from '../../test/chain.ts'
import { serve } from '../../test/loopback.ts'
import type { TestServer } from '../../test/server.ts'
import { type RunningUp, runUp } from '../../test/stack.ts'
import { listOf } from './listings.ts'

/** The built stack, and ways around its web app for setting things up. */
export interface Stage extends Resources {
  up: RunningUp
  chain: TestChain
  /** Answers `tools/list` for each made-up service, under its id, after 50 ms. */
  sellers: string
  as(person: Person): ReturnType<TestServer['as']>
  stop(): Promise<void>
}

export async function openStage(): Promise<Stage> {
  const up = await runUp()
  const secrets = await loadSecrets(up.data)
  const env = parseEnvironment({
    DATABASE_URL: up.file.database,
    FAREBOX_DEPLOYMENT: `${up.data}/deployment.json`,
    NEXTAUTH_URL: up.file.web,
    NEXTAUTH_SECRET: secrets.authSecret,
    FAREBOX_ENCRYPTION_KEY: secrets.encryptionKey,
    FAREBOX_HOST_URL: loopback(portsAt(up.portOffset).host),
  })
  const sellers = await serve((request, response) => {
    setTimeout(() => response.end(listOf(Number(request.url?.slice(1)))), 50)
  })
  const db = connect(env.databaseUrl)
  async function stop(): Promise<void> {
    await db.$disconnect()
    await Promise.all([up.stop(), sellers.stop()])
  }
  const resources = { env, db, chain: { ...(await attachChain(env.deployment)), stop } }
  const as: Stage['as'] = ({ address }) => appRouter.createCaller({ ...resources, user: address })
  return { ...resources, up, sellers: sellers.url, as, stop }
}

/** Polls until `check` gives something. */
export async function until<Value>(what: string, check: () => Promise<Value>): Promise<NonNullable<Value>> {
  for (const deadline = performance.now() + 180_000; performance.now() < deadline; await sleep(25)) {
    const value = await check()
    if (value) return value
  }
  throw new Error(`Waited in vain for ${what}.`)
}

export async function indexed({ db, chain }: Stage): Promise<void> {
  const head = await chain.client.getBlockNumber()
  await until('the index', () => db.checkpoint.findFirst({ where: { number: { gte: head } } }))
}
