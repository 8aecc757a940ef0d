/**
 * The latest that it may be on the chain, in Unix seconds: never behind the wall clock, so that a stalled RPC
 * can't make a session look further from its expiry than it is.
 */
export class ChainClock {
  #aheadSeconds = 0

  now(): number {
    return Date.now() / 1000 + this.#aheadSeconds
  }

  /** Call with each new head. */
  observe(blockTimestamp: bigint): void {
    this.#aheadSeconds = Math.max(0, Number(blockTimestamp) - Date.now() / 1000)
  }
}
