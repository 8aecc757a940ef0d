import type pg from 'pg'
import { repeat } from '../../sdk/client/timing.ts'
import type { Database, Prisma, Transaction } from '../database.ts'
import type { AgentRun } from '../generated/client.ts'
import { leaseMs } from './queue.ts'
import { Stop } from './stop.ts'

/** One worker's sole right to write to a run. */
export interface Hold {
  run: AgentRun
  token: string
  /** Aborts once the owner has cancelled the run. */
  cancelling: AbortController
  /** Changes the run, or throws `Stop` if another worker has it now. */
  write(data: Prisma.AgentRunUpdateManyMutationInput, db?: Transaction): Promise<void>
  /** Lets go of the run until `afterMs` from now, or for good. */
  release(
    afterMs: number | null,
    data?: Prisma.AgentRunUpdateManyMutationInput,
    db?: Transaction,
  ): Promise<void>
  /** Stops renewing the lease. */
  drop(): void
}

const renew = `UPDATE "AgentRun" SET "dueAt" = (now() AT TIME ZONE 'UTC') + interval '${leaseMs} ms'
  WHERE id = $1 AND holder = $2 RETURNING cancelled`

/** Undefined when another worker holds the run, or nothing is left to do. */
export async function takeHold(database: Database, pool: pg.Pool, id: string): Promise<Hold | undefined> {
  const token = crypto.randomUUID()
  const [run] = await database.$queryRaw<AgentRun[]>`
    UPDATE "AgentRun" SET holder = ${token}, attempts = attempts + 1, revision = revision + 1,
      "dueAt" = localtimestamp + ${leaseMs} * interval '1 ms',
      state = CASE WHEN state IN ('queued', 'waiting') THEN 'running' ELSE state END
    WHERE id = ${id} AND holder IS NULL AND "dueAt" IS NOT NULL RETURNING *`
  if (!run) return undefined
  const cancelling = new AbortController()
  if (run.cancelled) cancelling.abort()

  const drop = repeat(1000, async () => {
    const [held] = (await pool.query({ name: 'renew lease', text: renew, values: [id, token] })).rows
    if (held?.cancelled) cancelling.abort()
  })

  const write: Hold['write'] = async (data, db = database) => {
    const where = { id, holder: token }
    const { count } = await db.agentRun.updateMany({ where, data: { ...data, revision: { increment: 1 } } })
    if (count === 0) throw new Stop('released')
  }

  return {
    run,
    token,
    cancelling,
    write,
    release: (afterMs, data, db) =>
      write({ ...data, holder: null, dueAt: afterMs === null ? null : new Date(Date.now() + afterMs) }, db),
    drop,
  }
}
