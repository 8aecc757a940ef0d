import type { Hex } from 'viem'
import type { Deployment } from '../sdk/protocol/Deployment.ts'
import type { Logger } from './log.ts'
import type { SettingsInput } from './settings.ts'
import type { VoucherStore } from './store/voucher-store.ts'
import type { Tool } from './tools/tool.ts'

export interface ServiceOptions {
  /** Its id in the registry, which has its price and endpoint. With no chain, any number that is its own. */
  id: bigint
  /** A function, for tools that change. It is asked at every call, and gives the same array until they do. */
  tools: readonly Tool[] | (() => readonly Tool[])
  /** Only on a node with no chain: the URL at which callers reach the service. */
  endpoint?: string
  /** Bitcoin addresses. With them, every call needs an action under a delegation from one of them. */
  principals?: readonly string[]
}

export interface NodeOptions {
  /** Leave it out for a node whose services are all free and unlisted. */
  chain?: {
    deployment: Deployment
    /** Pays gas and settles. It holds neither stake nor earnings. */
    hotKey: Hex
  }
  /** The first is also served at `/mcp`. */
  services: readonly ServiceOptions[]
  /** Where the node keeps its data. One node a folder. */
  folder: string
  /** A PostgreSQL database to keep the data in, which the node's replicas share. */
  databaseUrl?: string
  /** Keeps vouchers somewhere other than the folder. */
  store?: VoucherStore
  /** The operator's bearer token, of at least 16 characters. */
  token: string
  settings?: SettingsInput
  log?: Logger
}
