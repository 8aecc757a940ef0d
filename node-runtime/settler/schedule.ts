import type { ChainClock } from '../chain/clock.ts'
import type { Settings } from '../settings.ts'
import type { SessionRecord } from '../store/voucher-store.ts'

/** `at` is wall milliseconds. `deadline` is chain seconds, which can jump. */
interface Times {
  at: number
  deadline: number
}

const never = Number.POSITIVE_INFINITY

/**
 * When each stored session next needs a look. Calls don't update it: a session that comes due while still in
 * use is simply put back with a later time.
 */
export class Schedule {
  readonly #times = new Map<bigint, Times>()
  /** Nothing is due before these, so most sweeps look at no session. */
  #earliest: Times = { at: never, deadline: never }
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
    this.#put(record.session.id, this.#timesOf(record))
  }

  /** Looks again after a pause, whatever the record says. */
  postpone(sessionId: bigint, pauseMs: number): void {
    this.#put(sessionId, { at: Date.now() + pauseMs, deadline: never })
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
    const hasCome = ({ at, deadline }: Times): boolean => wall >= at || chain >= deadline
    const due: bigint[] = []
    if (!hasCome(this.#earliest)) return due
    this.#earliest = { at: never, deadline: never }
    this.#times.forEach((times, id) => {
      if (hasCome(times)) due.push(id)
      else this.#note(times)
    })
    for (const id of due) this.#times.delete(id)
    return due
  }

  #put(sessionId: bigint, times: Times): void {
    this.#times.set(sessionId, times)
    this.#note(times)
  }

  #note({ at, deadline }: Times): void {
    this.#earliest.at = Math.min(this.#earliest.at, at)
    this.#earliest.deadline = Math.min(this.#earliest.deadline, deadline)
  }

  #timesOf({ state, activeAt, closeWhenIdle, session }: SessionRecord): Times {
    const { idleSettleSeconds, requestedSettleSeconds, settleMarginSeconds, keepClosedSeconds } =
      this.#settings
    if (state === 'missing') return { at: activeAt, deadline: never }
    if (state !== 'open') return { at: activeAt + keepClosedSeconds * 1000, deadline: never }
    const idleSeconds = closeWhenIdle
      ? Math.min(requestedSettleSeconds, idleSettleSeconds)
      : idleSettleSeconds
    return { at: activeAt + idleSeconds * 1000, deadline: session.expiresAt - settleMarginSeconds }
  }
}
