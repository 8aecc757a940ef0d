import type { Transaction } from '../database.ts'

export const task = 'run'

/** A run whose worker has been silent for this long, or whose job has not been picked up, is queued again. */
export const leaseMs = 6000

/** Has a worker look at a run. A run has at most one job waiting, and a needless job does nothing. */
export async function enqueue(db: Transaction, runId: string): Promise<void> {
  await db.$executeRaw`SELECT graphile_worker.add_job(${task}, to_json(${runId}::text), job_key := ${runId}, max_attempts := 1)`
}

/**
 * The queue would keep a dead worker's jobs locked for hours, so each run has a short lease of its own. Taking
 * the holder off is what stops a worker that was only slow from writing any more.
 */
export async function enqueueDue(db: Transaction): Promise<void> {
  await db.$executeRaw`
    WITH due AS (
      UPDATE "AgentRun" SET holder = NULL, "dueAt" = localtimestamp + ${leaseMs} * interval '1 ms'
      WHERE id IN (SELECT id FROM "AgentRun" WHERE "dueAt" <= localtimestamp FOR NO KEY UPDATE SKIP LOCKED)
      RETURNING id)
    SELECT graphile_worker.add_job(${task}, to_json(id), job_key := id, max_attempts := 1) FROM due`
}
