import { randomInt } from 'node:crypto'
import getPort from 'get-port'
import type { NodeConfig } from '../../node-runtime/config.ts'
import type { Saved } from './saved-config.ts'

const usualPort = 8546

export function portOf(config: NodeConfig): number {
  return config.port ?? usualPort
}

/** The local stack's own node has the usual port, and another config's may be free only because its node is stopped. */
export async function choosePort({ config }: Saved, isLocal: boolean): Promise<number> {
  if (config) return portOf(config)
  return isLocal ? getPort({ host: '127.0.0.1', port: randomInt(9000, 10_000) }) : usualPort
}

/** A node's address, from one of its endpoints or from what a seller typed. */
export function baseOf(address = ''): string {
  return address
    .trim()
    .replace(/(?:(?:\/s\/\d+)?\/mcp)?\/*$/, '')
    .replace(/^(?!\w+:\/\/|$)/, 'https://')
}

export function endpointOf(base: string, id: bigint): string {
  return `${base}/s/${id}/mcp`
}
