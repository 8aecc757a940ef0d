/** So many answers may go at once after a quiet spell. */
const burst = 2000
const longestWaitMs = 1000
/** Timers of one length share a list, which makes them cheap. */
const grainMs = 10

/**
 * Spaces out answers that nobody paid for. Holding an answer back holds its sender's connection, and no other.
 * So it needs no address, and never blames a buyer for junk that came through the same proxy.
 */
export class SlowLane {
  readonly #gapMs: number
  #freeAt = Number.NEGATIVE_INFINITY

  constructor(perSecond: number) {
    this.#gapMs = 1000 / perSecond
  }

  /** Takes a place, and says how many milliseconds to wait for it. */
  wait(now = performance.now()): number {
    const place = Math.max(this.#freeAt, now - burst * this.#gapMs) + this.#gapMs
    this.#freeAt = Math.min(place, now + longestWaitMs)
    return Math.max(0, Math.floor((this.#freeAt - now) / grainMs) * grainMs)
  }
}
