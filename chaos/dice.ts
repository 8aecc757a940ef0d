import { hash } from 'node:crypto'

/** Choices that depend on the seed and a name alone, so that one lane's timing changes no other's. */
export class Dice {
  #throws = 0

  constructor(private readonly seed: string) {}

  /** A whole number from `least` to `most`. */
  between(least: number, most: number): number {
    const number = Number.parseInt(hash('sha256', `${this.seed} ${this.#throws++}`).slice(0, 12), 16)
    return least + (number % (most - least + 1))
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item
  }
}
