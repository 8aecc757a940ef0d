import { type Hex, http } from 'viem'
import { createBundlerClient } from 'viem/account-abstraction'
import { privateKeyToAccount } from 'viem/accounts'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import type { Database } from '../database.ts'
import { type GasCaps, standardCaps } from './caps.ts'
import { createHandler } from './handler.ts'
import { startRelay } from './relay.ts'

export interface Options {
  chain: Chain
  db: Database
  /** Sends the transactions and signs for the paymaster. Nothing else may send from it. */
  key: Hex
  /** An ERC-4337 bundler for user operations. Without one, the facilitator bundles them itself. */
  bundlerUrl?: string
  caps?: Partial<GasCaps>
  /** How long a request waits for its block before it answers `pending`. */
  waitMs?: number
  onError?(error: unknown): void
}

export interface Facilitator {
  handle(request: Request): Promise<Response>
  stop(): Promise<void>
}

/** viem's full messages hold the RPC's URL, and so perhaps an API key. */
const log = (error: unknown): void => console.error(`facilitator: ${Reverts.explain(error)}`)

/** Pays the gas of Farebox's own calls, within caps. Any number of processes can share one key and database. */
export function startFacilitator(options: Options): Facilitator {
  const { chain, db, bundlerUrl, waitMs = 10_000, onError = log } = options
  const key = privateKeyToAccount(options.key)
  DevKeys.refuse(chain.deployment, key.address)

  const bundler = bundlerUrl ? createBundlerClient({ transport: http(bundlerUrl) }) : undefined
  const relayer = { chain, key, bundler }
  const relay = startRelay(relayer, { db, caps: { ...standardCaps, ...options.caps }, waitMs, onError })
  return { handle: createHandler(relayer, relay, onError), stop: relay.stop }
}
