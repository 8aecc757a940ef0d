import * as NodeStatus from '../../sdk/protocol/NodeStatus.ts'
import type { Database } from './database.ts'

/** A node's calls, hour by hour, for the last few days. */
export interface Hours {
  /** Adds to the figures that the hour already has. */
  add(hour: NodeStatus.Hour): Promise<void>
  /** Oldest first. */
  list(): Promise<NodeStatus.Hour[]>
}

export function firstHourKept(): number {
  return NodeStatus.hourAt(Date.now(), NodeStatus.hoursKept - 1)
}

export function embeddedHours(database: Database): Hours {
  const hours = database.table<NodeStatus.Hour>('hours')
  return {
    async add({ at, ...figures }) {
      const before = hours.get(`${at}`)
      for (const name of Object.keys(figures) as (keyof typeof figures)[])
        figures[name] += before?.[name] ?? 0
      const removals = [...hours.entries({ end: `${firstHourKept()}` })].map(([key]) => hours.remove(key))
      await Promise.all([...removals, hours.put(`${at}`, { at, ...figures })])
    },
    list: async () => Array.from(hours.entries({ start: `${firstHourKept()}` }), ([, hour]) => hour),
  }
}
