import { setImmediate } from 'node:timers/promises'

const mostSteps = 256
const mostCharacters = 16 * 1024 * 1024

interface Waiting<Step> {
  step: Step
  characters: number
  resolve(answer: string): void
  reject(error: unknown): void
}

/** Gathers steps from many calls into one statement and one commit. They run in order, a batch at a time. */
export class Batches<Step> {
  readonly #run: (steps: Step[]) => Promise<string>
  readonly #waiting: Waiting<Step>[] = []
  #running: Promise<void> | undefined

  /** @param run Answers with a line for each step. */
  constructor(run: (steps: Step[]) => Promise<string>) {
    this.#run = run
  }

  /** @param characters The step's size, if it can be large. */
  ask(step: Step, characters = 0): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ step, characters, resolve, reject })
      this.#running ??= this.#drain()
    })
  }

  async idle(): Promise<void> {
    await this.#running
  }

  async #drain(): Promise<void> {
    do {
      await setImmediate()
      let characters = 0
      const end = this.#waiting.findIndex((waiting, index) => {
        characters += waiting.characters
        return index === mostSteps || (index > 0 && characters > mostCharacters)
      })
      const batch = this.#waiting.splice(0, end < 0 ? mostSteps : end)
      try {
        const lines = (await this.#run(batch.map(({ step }) => step))).split('\n')
        for (const [index, { resolve }] of batch.entries()) resolve(lines[index] ?? '')
      } catch (error) {
        // Those behind would each wait out the same dead connection.
        for (const { reject } of [...batch, ...this.#waiting.splice(0)]) reject(error)
      }
    } while (this.#waiting.length > 0)
    this.#running = undefined
  }
}
