import { setTimeout as sleep } from 'node:timers/promises'
import { createLogger } from '../node-runtime/index.ts'
import * as Deployment from '../sdk/protocol/Deployment.ts'
import { guardedFetch } from '../sdk/system/guarded-fetch.ts'
import { runAgents } from './agents/worker.ts'
import type { Resources } from './context.ts'
import { startConfiguredFacilitator } from './facilitator/mounted.ts'
import { Follower } from './indexer/follower.ts'
import { createProber } from './indexer/prober.ts'

/** The server's background work, until `signal` aborts. Any number of workers can share one database. */
export async function runWorker(resources: Resources, signal: AbortSignal): Promise<void> {
  const { env, db, chain } = resources
  const isLocal = Deployment.isLocal(env.deployment)
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => {})

  const log = createLogger()
  const report = (job: string, err: unknown): void =>
    log.error({ job, err }, 'failed; it will be tried again')

  /** `work` answers true when it should run again at once. */
  async function repeat(job: string, everyMs: number, work: () => Promise<unknown>): Promise<void> {
    while (!signal.aborted) {
      try {
        if ((await work()) !== true) await pause(everyMs)
      } catch (error) {
        report(job, error)
        await pause(2000)
      }
    }
  }

  const fetcher = guardedFetch({
    allowLoopback: Deployment.allowsLoopback(env.deployment),
    maxBytes: 8_000_000,
  })
  const follower = new Follower(db, chain)
  const prober = createProber(db, { fetch: fetcher, ipfsGateway: env.ipfsGateway }, (error) =>
    report('probe', error),
  )
  // It takes no requests here. It sees pending jobs to their end, whether or not a web process is asked anything.
  const facilitator = startConfiguredFacilitator(resources)
  log.info({ chainId: env.deployment.chainId }, 'worker started')
  await Promise.all([
    repeat('index', isLocal ? 250 : 1000, () => follower.step()),
    repeat('probe', 250, () => prober.startDue()),
    repeat('agents', 0, () => runAgents(resources, { signal, report: (error) => report('agents', error) })),
  ])
  await facilitator?.stop()
  await prober.idle()
}
