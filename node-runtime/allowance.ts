import { LRUCache } from 'lru-cache'

/** So many uses in a period for each key, refilled evenly. A key costs no memory until it uses some. */
export class Allowance {
  /** When each key's allowance will be whole again. */
  readonly #wholeAt = new LRUCache<string, number>({ maxSize: 100_000, sizeCalculation: () => 1 })
  readonly #periodMs: number
  readonly #costMs: number

  constructor(uses: number, periodMs: number) {
    this.#periodMs = periodMs
    this.#costMs = periodMs / uses
  }

  has(key: string): boolean {
    const wholeAt = this.#wholeAt.get(key)
    return wholeAt === undefined || wholeAt - Date.now() <= this.#periodMs - this.#costMs / 2
  }

  use(key: string): void {
    this.#wholeAt.set(key, Math.max(this.#wholeAt.get(key) ?? 0, Date.now()) + this.#costMs)
  }

  /** Uses one if there is one. Taking it before the work, and giving it back after, bounds parallel work too. */
  take(key: string): boolean {
    if (!this.has(key)) return false
    this.use(key)
    return true
  }

  giveBack(key: string): void {
    const wholeAt = this.#wholeAt.get(key)
    if (wholeAt !== undefined) this.#wholeAt.set(key, wholeAt - this.#costMs)
  }
}
