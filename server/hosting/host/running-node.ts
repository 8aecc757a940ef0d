import { setTimeout as sleep } from 'node:timers/promises'
import { createNode, type Logger, type Node } from '../../../node-runtime/index.ts'
import type { Environment } from '../../environment.ts'
import { type Hosted, hostingOf, hotKeyOf, tokenOf } from '../hosted-node.ts'
import type { Quotas } from '../quotas.ts'
import { type Source, sourceOf } from '../source.ts'
import type { Supply } from './supply.ts'

/** One life of a tenant's node, with its services' supplies by their hosted ids. */
export interface RunningNode extends Node {
  supplies: Map<string, Supply>
}

export interface NodeParts {
  env: Environment
  folder: string
  quotas: Quotas
  supply(source: Source, names: string[]): Supply
  log: Logger
}

/** A slow upstream holds up neither the node's other services nor its settlements for longer than this. */
const upstreamWaitMs = 3000

export async function runNode(hosted: Hosted, parts: NodeParts): Promise<RunningNode> {
  const { env, folder, quotas, log } = parts
  const supplies = new Map<string, Supply>()
  const closeSupplies = (): Promise<unknown> =>
    Promise.all([...supplies.values()].map((each) => each.close()))
  try {
    const services = hosted.services.flatMap((service) => {
      if (service.serviceId === null) return []
      const supply = parts.supply(sourceOf(env, service), service.tools)
      supplies.set(service.id, supply)
      return [{ id: service.serviceId, tools: supply.tools }]
    })
    const ready = Promise.all([...supplies.values()].map((each) => each.ready))
    await Promise.race([ready, sleep(upstreamWaitMs, undefined, { ref: false })])
    const node = await createNode({
      chain: { deployment: { ...env.deployment, rpc: env.rpc }, hotKey: hotKeyOf(env, hosted) },
      services,
      folder,
      token: tokenOf(env, hosted),
      log,
      settings: {
        hosts: [new URL(hostingOf(env).url).hostname],
        maxBodyBytes: quotas.bodyBytes,
        maxResultBytes: quotas.resultBytes,
        toolTimeoutSeconds: quotas.callSeconds,
        auditBytes: Math.ceil(quotas.diskBytes / 8),
        keepClosedSeconds: 3600,
        drainSeconds: 10,
      },
    })
    return { ...node, supplies, close: () => node.close().finally(closeSupplies) }
  } catch (error) {
    await closeSupplies()
    throw error
  }
}
