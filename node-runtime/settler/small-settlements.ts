import type { Address } from 'viem'
import { Allowance } from '../allowance.ts'
import type { Settings } from '../settings.ts'
import type { SessionRecord } from '../store/voucher-store.ts'

/** About what one more session adds to a batch. */
export const gasPerSettlement = 150_000n
export const bytesPerSettlement = 256

/** What the operator keeps at the default rates. */
const usualShareBps = 8500
const hourMs = 3_600_000
const wei = 10n ** 18n

/** Limits settlements and x402 payments that earn less than their gas, so that nobody can drain the hot key. */
export class SmallSettlements {
  readonly #etherPrice: bigint
  readonly #perPayer: Allowance
  readonly #perNode: Allowance

  constructor(settings: Settings, etherPrice: bigint) {
    this.#etherPrice = etherPrice
    this.#perPayer = new Allowance(settings.smallSettlementsPerPayerHour, hourMs)
    this.#perNode = new Allowance(settings.smallSettlementsPerHour, hourMs)
  }

  isSmall({ served, session }: SessionRecord, gasPrice: bigint): boolean {
    const shareBps = 10_000 - session.protocolFeeBps - session.delegatorShareBps
    return !this.isWorthItsGas(served, gasPerSettlement, gasPrice, shareBps)
  }

  isWorthItsGas(amount: bigint, gas: bigint, gasPrice: bigint, shareBps = usualShareBps): boolean {
    return ((amount * BigInt(shareBps)) / 10_000n) * wei >= gas * gasPrice * this.#etherPrice
  }

  /** Uses up one of the payer's small settlements, if it and the node have one left. */
  admit(client: Address): boolean {
    if (!this.#perPayer.has(client) || !this.#perNode.has('')) return false
    this.#perPayer.use(client)
    this.#perNode.use('')
    return true
  }
}
