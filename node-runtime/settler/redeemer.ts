import pMap from 'p-map'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as Fees from '../../sdk/chain/Fees.ts'
import type { Sender } from '../../sdk/chain/Sender.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import type { ChainClock } from '../chain/clock.ts'
import type { Logger } from '../log.ts'
import type { Settings } from '../settings.ts'
import type { SessionRecord, VoucherStore } from '../store/voucher-store.ts'
import { isSettlement, sendBatches, voucherOf } from './batches.ts'
import type { Records } from './records.ts'
import { bytesPerSettlement, gasPerSettlement, type SmallSettlements } from './small-settlements.ts'

/** Who wants a session settled. The operator's word skips the limits on small settlements. */
export type Asker = 'operator' | 'payer' | 'timer'

export interface RedeemerParts {
  chain: Chain
  store: VoucherStore
  sender: Sender
  records: Records
  small: SmallSettlements
  clock: ChainClock
  /** Reads the chain's new events into the records. */
  catchUp(): Promise<void>
  settings: Settings
  log: Logger
}

interface Job {
  asker: Asker
  notBefore: number
  attempts: number
  /** It has already been counted against its payer's small settlements. */
  admitted: boolean
}

const mostPerRound = 400
const longestPauseMs = 120_000
/** Small settlements that nobody waits for go out together, this often. */
const smallBatchEveryMs = 60_000

/** Sends `closing` sessions' vouchers to the chain, round after round, until each is closed. */
export class Redeemer {
  readonly #parts: RedeemerParts
  readonly #jobs = new Map<bigint, Job>()
  #rounds: Promise<void> | undefined
  #stopped = false

  constructor(parts: RedeemerParts) {
    this.#parts = parts
  }

  get size(): number {
    return this.#jobs.size
  }

  add(id: bigint, asker: Asker): void {
    const job = this.#jobs.get(id)
    if (!job) this.#jobs.set(id, { asker, notBefore: 0, attempts: 0, admitted: false })
    else if (asker === 'operator' || (asker === 'payer' && job.asker === 'timer'))
      Object.assign(job, { asker, notBefore: 0 })
  }

  delete(id: bigint): void {
    this.#jobs.delete(id)
  }

  clear(): void {
    this.#jobs.clear()
  }

  /** Starts a round unless one is under way, in which case another follows it. */
  wake(): void {
    this.#rounds ??= this.#run()
      .catch((error: unknown) =>
        this.#parts.log.warn({ err: error }, 'settling failed and will be tried again'),
      )
      .finally(() => {
        this.#rounds = undefined
      })
  }

  async stop(): Promise<void> {
    this.#stopped = true
    await this.#parts.sender.stop()
    await this.#rounds
  }

  async #run(): Promise<void> {
    const { chain, sender, settings, catchUp } = this.#parts
    // A settlement that is still pending, from before a restart or a reorg, may cover what would be sent now.
    while (!this.#stopped && this.#ready().length > 0 && (await sender.isIdle(isSettlement))) {
      const gasPrice = await Fees.pricePerGas(chain.client, {
        gas: gasPerSettlement,
        bytes: bytesPerSettlement,
      })
      const chosen = await pMap(this.#ready(), ([id, job]) => this.#prepare(id, job, gasPrice), {
        concurrency: 8,
      })
      const records = chosen.filter((record) => record !== undefined)
      if (records.length === 0) continue
      await sender.wait(await sendBatches(chain, sender, records), settings.settleMarginSeconds * 1000)
      await catchUp()
    }
  }

  #ready(): [bigint, Job][] {
    const now = Date.now()
    const [asked, timed]: [[bigint, Job][], [bigint, Job][]] = [[], []]
    this.#jobs.forEach((job, id) => {
      const queue = job.asker === 'timer' ? timed : asked
      if (job.notBefore <= now && queue.length < mostPerRound) queue.push([id, job])
    })
    // Whoever is waiting for an answer goes first.
    return [...asked, ...timed].slice(0, mostPerRound)
  }

  /** The record, if its voucher should go out in this round. */
  async #prepare(id: bigint, job: Job, gasPrice: bigint): Promise<SessionRecord | undefined> {
    const { chain, store, records, log } = this.#parts
    const stored = await store.read(id)
    if (stored && !this.#mayGoNow(stored, job, gasPrice)) return undefined
    job.notBefore = Date.now() + Math.min(longestPauseMs, 1000 * 2 ** job.attempts++)
    const record = await records.refresh(id)
    if (record?.state !== 'closing') return void this.#jobs.delete(id)
    if (!record.revocable || (await Sessions.acceptsVoucher(chain, voucherOf(record)))) return record
    log.warn({ sessionId: `${id}`, payer: record.session.client }, 'a wallet no longer honours its voucher')
    return undefined
  }

  #mayGoNow(record: SessionRecord, job: Job, gasPrice: bigint): boolean {
    const { small, clock, settings } = this.#parts
    if (job.admitted || job.asker === 'operator' || !small.isSmall(record, gasPrice)) return true
    // Whatever was served is redeemed before it can be reclaimed. An unused deposit can wait for its reclaim.
    if (record.served > 0n && clock.now() >= record.session.expiresAt - settings.settleMarginSeconds)
      return true
    job.admitted = small.admit(record.session.client)
    if (job.admitted && job.asker === 'payer') return true
    job.notBefore = (Math.floor(Date.now() / smallBatchEveryMs) + 1) * smallBatchEveryMs
    return false
  }
}
