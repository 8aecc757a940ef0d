import { setTimeout as sleep } from 'node:timers/promises'
import type { Outcome } from '../../sdk/chain/Facilitator.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import * as Sender from '../../sdk/chain/Sender.ts'
import type { Database } from '../database.ts'
import type { GasCaps } from './caps.ts'
import { advance, offer } from './delivery.ts'
import { admit, forgetOld, type Job, outcomeOf, update } from './jobs.ts'
import { nonceStorage } from './nonce-storage.ts'
import type { Allowed } from './policy.ts'
import { Refusal } from './refusal.ts'
import type { Relayer, Simulated } from './simulation.ts'

export interface Settings {
  db: Database
  caps: GasCaps
  /** How long a request waits for its block before it answers `pending`. */
  waitMs: number
  onError(error: unknown): void
}

/** Checks a request against the policy, and says how to simulate it. */
export type Submission = () => Promise<Allowed & { simulate(): Promise<Simulated> }>

export interface Relay {
  submit(submission: Submission): Promise<Outcome>
  status(id: string): Promise<Outcome>
  stop(): Promise<void>
}

const tendMs = 2000
const tendsPerSweep = 1800

/** Admits jobs and sees each to its end, those that an earlier process left too. */
export function startRelay(relayer: Relayer, { db, caps, waitMs, onError }: Settings): Relay {
  const { chain, key } = relayer
  const storage = nonceStorage(db, key.address)
  const sender = Sender.create({
    client: chain.client,
    chainId: chain.deployment.chainId,
    account: key,
    storage,
    onError,
  })
  const stopping = new AbortController()
  const pause = (ms: number): Promise<unknown> => sleep(ms, undefined, stopping).catch(() => undefined)

  /** An error here says nothing about the job, which stays pending. */
  async function step(job: Job): Promise<Job> {
    if (job.status !== 'pending') return job
    try {
      const progress = await advance(relayer, sender, job)
      const same = progress.status === 'pending' && (progress.txHash ?? null) === job.txHash
      return same ? job : await update(db, job.id, progress)
    } catch (error) {
      onError(error)
      return job
    }
  }

  /** The job that already answers a request, or else what a new one needs. It sends nothing. */
  async function examine(submission: Submission): Promise<Job | (Allowed & Simulated)> {
    const { simulate, ...allowed } = await submission()
    const earlier = (status: Job['status'][]): Promise<Job | null> =>
      db.relayJob.findFirst({ where: { subject: allowed.subject, status: { in: status } } })
    try {
      return (await earlier(['pending'])) ?? { ...allowed, ...(await simulate()) }
    } catch (error) {
      if (!(error instanceof Reverts.RevertError)) throw error
      // A repeat of a request that went through reverts for that very reason.
      const done = await earlier(['pending', 'confirmed'])
      if (done) return done
      throw new Refusal(422, error.message)
    }
  }

  async function tend(): Promise<void> {
    for (let round = 0; !stopping.signal.aborted; round++) {
      try {
        const pending = await db.relayJob.findMany({
          where: { status: 'pending' },
          orderBy: { createdAt: 'asc' },
        })
        for (const job of pending) {
          if ((await step(job)).status === 'pending') await offer(relayer, job).catch(onError)
        }
        if (round % tendsPerSweep === 0) await forgetOld(db)
      } catch (error) {
        onError(error)
      }
      await pause(tendMs)
    }
  }
  const tending = tend()

  return {
    async submit(submission) {
      const deadline = Date.now() + waitMs
      const found = await examine(submission).catch((error: unknown) => {
        if (error instanceof Refusal) throw error
        onError(error)
        throw new Refusal(503, "The facilitator can't reach the chain or its database. Try again shortly.")
      })
      let job = 'id' in found ? found : await admit(db, caps, found)
      if (job.status === 'pending') await offer(relayer, job).catch(onError)
      for (let ms = 2; ; ms = Math.min(ms * 2, chain.client.pollingInterval * 4)) {
        job = await step(job)
        if (job.status !== 'pending' || Date.now() >= deadline || stopping.signal.aborted)
          return outcomeOf(job)
        await pause(ms)
      }
    },
    async status(id) {
      const job = await db.relayJob.findUnique({ where: { id } })
      if (!job) throw new Refusal(404, 'The facilitator knows no such job.')
      return outcomeOf(await step(job))
    },
    async stop() {
      stopping.abort()
      await tending
      await sender.stop()
    },
  }
}
