import type { Database } from '../database.ts'
import type { Operator, Service } from '../generated/client.ts'
import type { Outside } from './descriptor.ts'
import { healthStorer } from './health.ts'
import { visitOperator, visitService } from './visit.ts'

/** Enough to probe 10,000 services a minute when each takes a third of a second. */
const mostAtOnce = 64

export interface Prober {
  /** Starts the visits that are due and that there is room for, and answers whether more may be waiting. */
  startDue(): Promise<boolean>
  /** Resolves when no visit is running. */
  idle(): Promise<void>
}

/** Claiming a row puts its next visit a minute off, so workers share the work and a crash only delays it. */
export function createProber(db: Database, outside: Outside, onError: (error: unknown) => void): Prober {
  const running = new Set<Promise<void>>()
  const storeRoutine = healthStorer(db)
  function track(visit: Promise<void>): void {
    const tracked = visit.catch(onError).finally(() => running.delete(tracked))
    running.add(tracked)
  }
  return {
    async startDue() {
      if (running.size >= mostAtOnce) await Promise.race(running)
      const room = (): number => Math.max(0, mostAtOnce - running.size)
      const services = await db.$queryRaw<Service[]>`
        WITH due AS MATERIALIZED (
          SELECT id FROM "Service" WHERE "nextProbeAt" <= localtimestamp
          ORDER BY "nextProbeAt" LIMIT ${room()} FOR NO KEY UPDATE SKIP LOCKED)
        UPDATE "Service" s SET "nextProbeAt" = localtimestamp + interval '1 minute' FROM due WHERE s.id = due.id
        RETURNING s.*`
      for (const service of services) track(visitService(db, outside, service, storeRoutine))
      const operators = await db.$queryRaw<Operator[]>`
        WITH due AS MATERIALIZED (
          SELECT address FROM "Operator" WHERE "nextProfileAt" <= localtimestamp
          ORDER BY "nextProfileAt" LIMIT ${Math.min(room(), 8)} FOR NO KEY UPDATE SKIP LOCKED)
        UPDATE "Operator" o SET "nextProfileAt" = localtimestamp + interval '1 minute' FROM due
        WHERE o.address = due.address RETURNING o.*`
      for (const operator of operators) track(visitOperator(db, outside, operator))
      return services.length + operators.length > 0
    },
    async idle() {
      await Promise.all(running)
    },
  }
}
