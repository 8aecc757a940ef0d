import type { Address } from 'viem'
import * as NodeStatus from '../../../sdk/protocol/NodeStatus.ts'
import type { Resources } from '../../context.ts'
import { readNodes } from './nodes.ts'

export interface Activity {
  nodes: { url: string; isHosted: boolean; services: bigint[]; problem: string | null }[]
  /** Over the nodes that answered; null when none did. */
  unsettled: bigint | null
  /** What has been served on each session that a node holds. */
  served: Map<bigint, bigint>
  hours: { at: Date; served: number; failed: number; refused: number; latencyMs: number | null }[]
}

/** What only an operator's nodes know, summed over them. */
export async function activityOf(resources: Resources, operator: Address): Promise<Activity> {
  const nodes = await readNodes(resources, operator)
  const answers = nodes.flatMap(({ status }) => (typeof status === 'string' ? [] : [status]))
  const now = Date.now()
  return {
    nodes: nodes.map(({ url, isHosted, status }) => ({
      url,
      isHosted,
      ...(typeof status === 'string'
        ? { services: [], problem: status }
        : { services: status.services, problem: null }),
    })),
    unsettled: answers.length > 0 ? answers.reduce((sum, { unsettled }) => sum + unsettled, 0n) : null,
    served: new Map(answers.flatMap(({ sessions }) => sessions.map(({ id, served }) => [id, served]))),
    hours: Array.from({ length: NodeStatus.hoursKept }, (_, index) => {
      const at = NodeStatus.hourAt(now, NodeStatus.hoursKept - 1 - index)
      const rows = answers.flatMap(({ hours }) => hours.filter((hour) => hour.at === at))
      const total = (name: keyof NodeStatus.Hour): number => rows.reduce((sum, row) => sum + row[name], 0)
      return {
        at: new Date(at * 1000),
        served: total('served'),
        failed: total('failed'),
        refused: total('refused'),
        latencyMs: total('timed') > 0 ? (total('seconds') * 1000) / total('timed') : null,
      }
    }),
  }
}
