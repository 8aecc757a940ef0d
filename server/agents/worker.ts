import { once } from 'node:events'
import { Logger, run } from 'graphile-worker'
import pg from 'pg'
import { pause } from '../../sdk/client/timing.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import type { Guard } from '../../sdk/system/guard.ts'
import { guardedFetch } from '../../sdk/system/guarded-fetch.ts'
import { guardedPost } from '../../sdk/system/guarded-post.ts'
import { loadNativeCrypto } from '../../sdk/system/native-crypto.ts'
import type { Resources } from '../context.ts'
import { attemptRun } from './attempt.ts'
import { enqueueDue, task } from './queue.ts'
import { startScheduled } from './schedule.ts'
import type { Workshop } from './workshop.ts'

interface Options {
  signal: AbortSignal
  report(error: unknown): void
  resolve?: Guard['resolve']
}

/** Runs mostly wait, for a tool, a model or the chain. */
const concurrentJobs = 200
const drainMs = 3000

/** Carries out agents' runs until `signal` aborts or the queue fails. A run that is cut off then is resumed by the next worker. */
export async function runAgents(resources: Resources, { signal, report, resolve }: Options): Promise<void> {
  const { env, db } = resources
  const pool = new pg.Pool({ connectionString: env.databaseUrl, max: 12 })
  pool.on('error', report).on('connect', (client) => client.on('error', report))
  const guard = { allowLoopback: Deployment.allowsLoopback(env.deployment), resolve }
  const workshop: Workshop = {
    ...resources,
    pool,
    crypto: await loadNativeCrypto(),
    post: guardedPost(guard),
    fetchNode: guardedFetch({ ...guard, maxBytes: 100_000 }),
    fetchModel: guardedFetch({ ...guard, maxBytes: 20_000_000, timeoutMs: 600_000 }),
    stopping: signal,
    report,
  }
  const runner = await run({
    pgPool: pool,
    taskList: { [task]: (id) => attemptRun(workshop, String(id)) },
    parsedCronItems: [],
    noHandleSignals: true,
    logger: new Logger(() => (level, message) => (level === 'error' ? report(message) : undefined)),
    // Without its batches, a job that ends while the database is away ends the process.
    preset: {
      worker: { concurrentJobs, localQueue: { size: 10 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 },
    },
  })
  // With them it gives up, and takes no more jobs. The caller starts another, while running ones go on.
  let hasGivenUp = false
  runner.events.once('pool:fatalError', () => (hasGivenUp = true))
  runner.promise.catch(report)
  while (!signal.aborted && !hasGivenUp) {
    await Promise.all([enqueueDue(db), startScheduled(resources)]).catch(report)
    await pause(500, signal)
  }
  if (hasGivenUp) return
  await Promise.race([runner.stop().then(() => pool.end()), once(AbortSignal.timeout(drainMs), 'abort')])
}
