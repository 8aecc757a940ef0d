import { randomBytes } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { LostTurnError, TooManyWaitingError, Turns } from '../turns.ts'
import { Batches } from './batches.ts'
import type { Postgres, Query } from './connection.ts'

/** A row of `records`. With no `record`, the row is removed. */
export interface Row {
  key: string
  record?: string
  response?: string | null
  keepsResponse?: boolean
  /** Who owes `loan`, which only its ERC-1271 vouches for. */
  payer?: string
  loan?: string
  /** The served total of a session that is still to be settled. */
  owed?: string
  dueAt?: number
  /** The settler must hear of this write. */
  isNews?: boolean
}

/** One holding of a turn. */
export interface Grip {
  name: string
  token: string
}

type Step = Partial<Row & Grip> & { verb: 'read' | 'take' | 'keep' | 'release' | 'write'; waits?: boolean }

const longestPauseMs = 50

/**
 * Turns among replicas. A turn is a row with a lease, which its holder renews, so it ties up no connection.
 * Once the lease is over another may take it, and the first holder's writes are refused.
 */
export class SharedTurns {
  readonly #query: Query
  readonly #batches: Batches<Step>
  readonly #local = new Turns<string>()
  readonly #held = new Set<Grip>()
  readonly #replica = randomBytes(9).toString('base64url')
  readonly #renewing: NodeJS.Timeout
  #count = 0

  constructor({ query }: Postgres, leaseMs: number) {
    this.#query = query
    this.#batches = new Batches(async (steps) => {
      const names = steps.flatMap(({ name }) => name ?? [])
      const values = [names, JSON.stringify(steps), `${leaseMs} milliseconds`]
      const [row] = await query<{ answers: string }>('CALL exchange($1, $2, $3, NULL)', values)
      return row?.answers ?? ''
    })
    this.#renewing = setInterval(() => {
      for (const grip of this.#held) this.#tell({ verb: 'keep', ...grip })
    }, leaseMs / 4).unref()
  }

  /** The record's text, or the empty string. */
  read(key: string): Promise<string> {
    return this.#batches.ask({ verb: 'read', key })
  }

  /** Runs `work` alone among all replicas, with the text of the record that has the turn's name. */
  take<T>(name: string, work: (grip: Grip, record: string) => Promise<T>, mostWaiting?: number): Promise<T> {
    const waits = mostWaiting !== 0
    const hold = async (): Promise<T> => {
      const grip = this.grip(name)
      const step = { verb: 'take', name, token: grip.token, key: name, waits } as const
      try {
        let record = await this.#batches.ask(step)
        for (let pause = 1; record === 'busy'; pause = Math.min(pause * 2, longestPauseMs)) {
          if (!waits) throw new TooManyWaitingError()
          await setTimeout(pause)
          record = await this.#batches.ask(step)
        }
        this.#held.add(grip)
        return await work(grip, record)
      } finally {
        this.release(grip)
      }
    }
    return this.#local.take(name, hold, mostWaiting)
  }

  grip(name: string): Grip {
    return { name, token: `${this.#replica}${++this.#count}` }
  }

  /** Takes a turn until `release`, if it is free. `kept` says that nobody else has had it since the last claim. */
  async claim(grip: Grip): Promise<'taken' | 'kept' | 'busy'> {
    const answer = await this.#batches.ask({ verb: 'take', ...grip })
    if (answer === 'busy') this.#held.delete(grip)
    else this.#held.add(grip)
    return answer === 'busy' || answer === 'kept' ? answer : 'taken'
  }

  release(grip: Grip): void {
    this.#held.delete(grip)
    this.#tell({ verb: 'release', ...grip })
  }

  /** Durable on return. */
  async write({ name, token }: Grip, row: Row): Promise<void> {
    const answer = await this.#batches.ask({ verb: 'write', name, token, ...row }, row.response?.length)
    if (answer === 'lost') throw lost(name)
  }

  /** The response beside the turn's record. Once the turn is lost, it may be another call's. */
  async response({ name, token }: Grip): Promise<string | undefined> {
    const [row] = await this.#query<{ response: string | null }>(
      'SELECT response FROM turns LEFT JOIN records ON key = name WHERE name = $1 AND token = $2',
      [name, token],
    )
    if (!row) throw lost(name)
    return row.response ?? undefined
  }

  async close(): Promise<void> {
    clearInterval(this.#renewing)
    for (const grip of this.#held) this.release(grip)
    await this.#batches.idle()
  }

  /** If the step is lost, the lease runs out. */
  #tell(step: Step): void {
    this.#batches.ask(step).catch(() => {})
  }
}

function lost(name: string): LostTurnError {
  return new LostTurnError(`This replica has lost its turn on ${name}.`)
}
