import { LRUCache } from 'lru-cache'
import type { Address } from 'viem'
import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import type { Authorization } from '../../sdk/protocol/X402.ts'
import { Allowance } from '../allowance.ts'
import type { Settings } from '../settings.ts'

const hourMs = 3_600_000

/**
 * A payer can empty its wallet or cancel while its tool runs. It then gets no result, but the work is done. This
 * bounds that work: how much runs before it is paid for, and how often a payment may fall through.
 */
export class Exposure {
  readonly #settings: Settings
  readonly #running = new Map<Address, { calls: number; amount: bigint }>()
  #total = 0n
  readonly #lapsesPerPayer: Allowance
  readonly #lapsesPerNode: Allowance
  /** Addresses are free, so when too many have lapsed, only those whose last payment landed are served. */
  readonly #proven = new LRUCache<Address, true>({ maxSize: 100_000, sizeCalculation: () => 1 })

  constructor(settings: Settings) {
    this.#settings = settings
    this.#lapsesPerPayer = new Allowance(settings.unpaidRunsPerPayerHour, hourMs)
    this.#lapsesPerNode = new Allowance(settings.unpaidRunsPerHour, hourMs)
  }

  trusts(payer: Address): boolean {
    return this.#lapsesPerPayer.has(payer) && (this.#lapsesPerNode.has('') || this.#proven.has(payer))
  }

  /** Counts a call until the function that it returns is called. A price above a cap may still run alone. */
  take({ from, value }: Authorization, balance: bigint): () => void {
    const { creditPerPayer, creditPerNode, maxWaitingCalls } = this.#settings
    if (!this.trusts(from)) {
      throw new RpcError(codes.busy, 'too many x402 payments have fallen through; wait, or open a session')
    }
    const own = this.#running.get(from) ?? { calls: 0, amount: 0n }
    const amount = own.amount + value
    const overPayer =
      own.calls > 0 && (amount > creditPerPayer || amount > balance || own.calls >= maxWaitingCalls)
    if (overPayer || (this.#total > 0n && this.#total + value > creditPerNode)) {
      const whose = overPayer ? "this payer's other calls" : 'other calls'
      throw new RpcError(
        codes.busy,
        `${whose} must be paid for first; nothing was charged, so try again shortly`,
      )
    }
    this.#running.set(from, Object.assign(own, { calls: own.calls + 1, amount }))
    this.#total += value
    return () => {
      own.amount -= value
      this.#total -= value
      if (--own.calls === 0) this.#running.delete(from)
    }
  }

  paid(payer: Address): void {
    this.#proven.set(payer, true)
  }

  lapsed(payer: Address): void {
    this.#proven.delete(payer)
    this.#lapsesPerPayer.use(payer)
    this.#lapsesPerNode.use('')
  }
}
