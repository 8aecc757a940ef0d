import { type Address, http } from 'viem'
import * as Chain from '../sdk/chain/Chain.ts'
import { connect, type Database } from './database.ts'
import { type Environment, parseEnvironment } from './environment.ts'

/** What the server's functions work with. Tests build their own. */
export interface Resources {
  env: Environment
  db: Database
  chain: Chain.Chain
}

export interface Context extends Resources {
  /** The signed-in address, checksummed. */
  user: Address | undefined
}

function openResources(env: Environment): Resources {
  const transport = http(env.rpc, { batch: { batchSize: 50 } })
  return { env, db: connect(env.databaseUrl), chain: Chain.connect(env.deployment, transport) }
}

// Next loads a module once per bundle and again on each edit; the process must still have one pool.
const shared = globalThis as { fareboxResources?: Resources }

/** This process's resources, made from the environment on first use, so that a build needs none. */
export function resources(): Resources {
  shared.fareboxResources ??= openResources(parseEnvironment(process.env))
  return shared.fareboxResources
}

export function createContext(user: Address | undefined): Context {
  return { ...resources(), user }
}
