import type { Address } from 'viem'
import type { Resources } from '../server/context.ts'
import type { Environment } from '../server/environment.ts'
import { Follower } from '../server/indexer/follower.ts'
import { appRouter } from '../server/router.ts'
import { startChain } from './chain.ts'
import { createDatabase } from './database.ts'

export type TestServer = Awaited<ReturnType<typeof startServer>>

/** The server's resources on a chain and a database of their own, with the router as any user would call it. */
export async function startServer(settings: Partial<Environment> = {}) {
  const [chain, database] = await Promise.all([startChain(), createDatabase()])
  const { deployment } = chain
  const env = {
    deployment,
    rpc: deployment.rpc,
    databaseUrl: database.url,
    origin: 'https://market.example',
    authSecret: 'a secret that is for the tests and nothing else',
    encryptionKey: 'another secret that is for the tests alone',
    ...settings,
  } as Environment
  const resources: Resources = { env, db: database.db, chain }
  const follower = new Follower(database.db, chain)
  return {
    ...resources,
    chain,
    as: (user?: Address) => appRouter.createCaller({ ...resources, user }),
    async index() {
      while (await follower.step());
    },
    stop: () => Promise.all([chain.stop(), database.stop()]),
  }
}
