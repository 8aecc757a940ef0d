import type { ChainClock } from '../chain/clock.ts'
import type { Settings } from '../settings.ts'
import type { SessionRecord } from '../store/voucher-store.ts'

/**
 * When each stored session next needs a look. Calls don't update it: a session that comes due while still in
 * use is simply put back with a later time.
 */
export class Schedule {
  /** `at` is wall milliseconds. `deadline` is chain seconds, which can jump. */
  readonly #times = new Map<bigint, { at: number; deadline: number }>()
  readonly #settings: Settings
  readonly #clock: ChainClock

  constructor(settings: Settings, clock: ChainClock) {
    this.#settings = settings
    this.#clock = clock
  }

  get size(): number {
    return this.#times.size
  }

  set(record: SessionRecord): void {
    this.#times.set(record.session.id, this.#timesOf(record))
  }

  /** Looks again after a pause, whatever the record says. */
  postpone(sessionId: bigint, pauseMs: number): void {
    this.#times.set(sessionId, { at: Date.now() + pauseMs, deadline: Number.POSITIVE_INFINITY })
  }

  delete(sessionId: bigint): void {
    this.#times.delete(sessionId)
  }

  clear(): void {
    this.#times.clear()
  }

  isDue(record: SessionRecord): boolean {
    const { at, deadline } = this.#timesOf(record)
    return Date.now() >= at || this.#clock.now() >= deadline
  }

  /** Removes and returns what is due. */
  takeDue(): bigint[] {
    const [wall, chain] = [Date.now(), this.#clock.now()]
    const due: bigint[] = []
    this.#times.forEach(({ at, deadline }, id) => {
      if (wall >= at || chain >= deadline) due.push(id)
    })
    for (const id of due) this.#times.delete(id)
    return due
  }

  #timesOf({ state, activeAt, closeWhenIdle, session }: SessionRecord): { at: number; deadline: number } {
    const { idleSettleSeconds, requestedSettleSeconds, settleMarginSeconds, keepClosedSeconds } =
      this.#settings
    if (state === 'missing') return { at: activeAt, deadline: Number.POSITIVE_INFINITY }
    if (state !== 'open')
      return { at: activeAt + keepClosedSeconds * 1000, deadline: Number.POSITIVE_INFINITY }
    const idleSeconds = closeWhenIdle
      ? Math.min(requestedSettleSeconds, idleSettleSeconds)
      : idleSettleSeconds
    return { at: activeAt + idleSeconds * 1000, deadline: session.expiresAt - settleMarginSeconds }
  }
}
