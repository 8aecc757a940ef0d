import { setTimeout as sleep } from 'node:timers/promises'
import { stringify } from 'viem'
import { rerank } from '../catalogue/rank.ts'
import type { Database, Transaction } from '../database.ts'
import type { Service } from '../generated/client.ts'
import type { ToolList } from './tool-list.ts'

const probeSeconds = 60
export const longestRetrySeconds = 300
const gatherMs = 40

/** A service as it was when it was probed, and its answer or why there was none. */
export interface Probe {
  service: Service
  list: ToolList | string
}

export function inSeconds(seconds: number): Date {
  // The spread keeps services that were listed together from being probed together for ever.
  return new Date(Date.now() + seconds * (900 + Math.random() * 200))
}

function average(old: number | null, sample: number, share: number): number {
  return old === null ? sample : old + (sample - old) * share
}

function healthAfter({ service, list }: Probe): Partial<Service> & { tookMs?: number } {
  const { id, endpoint, contentHash, uptime, latencyMs, failedProbes, toolCount, toolsProblem } = service
  const probed = { id, endpoint, contentHash, probedAt: new Date() }
  if (typeof list === 'string') {
    return {
      ...{ ...probed, latencyMs, toolCount, toolsProblem },
      live: false,
      probeProblem: list,
      failedProbes: failedProbes + 1,
      // Uptime starts with the first answer, as a node is often listed a moment before it is started.
      uptime: uptime === null ? null : average(uptime, 0, 0.01),
      nextProbeAt: inSeconds(Math.min(1.5 ** failedProbes, longestRetrySeconds)),
    }
  }
  return {
    ...probed,
    tookMs: list.latencyMs,
    live: true,
    failedProbes: 0,
    uptime: average(uptime, 1, 0.01),
    latencyMs: average(latencyMs, list.latencyMs, 0.3),
    toolCount: list.tools.length,
    toolsProblem: list.problem,
    nextProbeAt: inSeconds(probeSeconds),
  }
}

/**
 * Stores what probes found, and ranks their services anew. It passes over a service that has been relisted since,
 * whose next visit is due at once. It passes over one that the indexer is writing too, as they could deadlock.
 */
export async function storeHealth(db: Transaction, probes: Probe[]): Promise<void> {
  const stored = await db.$queryRaw<{ id: bigint }[]>`
    WITH given AS MATERIALIZED (
      SELECT given.* FROM json_to_recordset(${stringify(probes.map(healthAfter))}::json) AS given(id bigint,
        endpoint text, "contentHash" text, "probedAt" timestamp, "tookMs" float, live bool, "probeProblem" text, "failedProbes" int,
        uptime float, "latencyMs" float, "toolCount" int, "toolsProblem" text, "nextProbeAt" timestamp)
      JOIN "Service" s USING (id, endpoint, "contentHash") WHERE s.active AND s."nextProbeAt" > 'epoch'
      FOR NO KEY UPDATE OF s SKIP LOCKED
    ), counted AS (
      INSERT INTO "ProbeHour" AS p ("serviceId", hour, probes, answered, "latencyMs")
      SELECT id, date_trunc('hour', localtimestamp), count(*), count("tookMs"), coalesce(sum("tookMs"), 0) FROM given GROUP BY id
      ON CONFLICT ("serviceId", hour) DO UPDATE SET probes = p.probes + excluded.probes,
        answered = p.answered + excluded.answered, "latencyMs" = p."latencyMs" + excluded."latencyMs"
    ), pruned AS (
      DELETE FROM "ProbeHour" WHERE "serviceId" = ANY(ARRAY(SELECT id FROM given)) AND hour < localtimestamp - interval '48 hours'
    )
    UPDATE "Service" s SET ("probedAt", live, "probeProblem", "failedProbes", uptime, "latencyMs", "toolCount",
      "toolsProblem", "nextProbeAt") = (g."probedAt", g.live, g."probeProblem", g."failedProbes", g.uptime, g."latencyMs",
      g."toolCount", g."toolsProblem", g."nextProbeAt")
    FROM given g WHERE s.id = g.id RETURNING s.id`
  await rerank(
    db,
    stored.map(({ id }) => id),
  )
}

/** `storeHealth` for probes that found nothing else new. Those that end together share one transaction. */
export function healthStorer(db: Database): (probe: Probe) => Promise<void> {
  let next: { probes: Probe[]; stored: Promise<void> } | undefined
  return (probe) => {
    if (!next) {
      const probes: Probe[] = []
      const stored = sleep(gatherMs).then(() => {
        next = undefined
        return db.$transaction((tx) => storeHealth(tx, probes), { maxWait: 30_000, timeout: 60_000 })
      })
      next = { probes, stored }
    }
    next.probes.push(probe)
    return next.stored
  }
}
