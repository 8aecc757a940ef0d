import { pause } from '../../sdk/client/timing.ts'
import type { Database } from '../database.ts'
import type { AgentRun } from '../generated/client.ts'

type Glance = Pick<AgentRun, 'id' | 'revision' | 'state'>

const everyMs = 150
const coming = new WeakMap<Database, { ids: Set<string>; rows: Promise<Glance[]> }>()

/** Where a run stands a moment from now. All who are waiting on runs share one query. */
export async function glance(db: Database, id: string): Promise<Glance | undefined> {
  let next = coming.get(db)
  if (!next) {
    const ids = new Set<string>()
    const rows = pause(everyMs).then(() => {
      coming.delete(db)
      return db.$queryRaw<
        Glance[]
      >`SELECT id, revision, state FROM "AgentRun" WHERE id = ANY(${[...ids]}::text[])`
    })
    next = { ids, rows }
    coming.set(db, next)
  }
  next.ids.add(id)
  return (await next.rows).find((row) => row.id === id)
}
