import { http } from 'viem'
import { privateKeyToAddress } from 'viem/accounts'
import * as Chain from '../../sdk/chain/Chain.ts'
import { abi } from '../../sdk/chain/generated/Paymaster.ts'
import type { Environment } from '../../server/environment.ts'
import { migrate } from '../../server/migrate.ts'
import { migrationsFolder } from '../stack/package-root.ts'
import { assertEncryptionKey } from './encryption-key.ts'

export function chainOf({ deployment, rpc }: Environment): Chain.Chain {
  return Chain.connect(deployment, http(rpc))
}

/** What the web app, a worker and the host each do first, so that they can start in any order, or all at once. */
export async function startUp(env: Environment): Promise<void> {
  const chain = chainOf(env)
  await Chain.assertDeployed(chain)
  if (env.facilitatorKey) {
    const given = privateKeyToAddress(env.facilitatorKey)
    const address = env.deployment.contracts.paymaster
    const sponsor = await chain.client.readContract({ address, abi, functionName: 'sponsor' })
    if (given !== sponsor) {
      throw new Error(`FAREBOX_FACILITATOR_KEY is the key of ${given}, but the paymaster honours ${sponsor}.`)
    }
  }
  await migrate(env.databaseUrl, migrationsFolder)
  await assertEncryptionKey(env)
}
