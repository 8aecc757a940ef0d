import { StoreError } from './snapshot.ts'

/** One piece of work at a time for each key, in order of arrival, within this process. */
export class Turns<Key> {
  readonly #waiting = new Map<Key, (() => void)[]>()

  async take<T>(key: Key, work: () => Promise<T>, mostWaiting = Number.POSITIVE_INFINITY): Promise<T> {
    const queue = this.#waiting.get(key)
    if (!queue) this.#waiting.set(key, [])
    else if (queue.length >= mostWaiting) throw new TooManyWaitingError()
    else await new Promise<void>((resolve) => queue.push(resolve))
    try {
      return await work()
    } finally {
      const next = this.#waiting.get(key)?.shift()
      if (next) next()
      else this.#waiting.delete(key)
    }
  }
}

export class TooManyWaitingError extends Error {
  override readonly name = 'TooManyWaitingError'
}

/** Another replica has the turn now, or may have had it. Nothing was written. */
export class LostTurnError extends StoreError {}
