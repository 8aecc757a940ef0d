import type { Hex } from 'viem'
import type { Authorization } from '../../sdk/protocol/X402.ts'

/** What a node knows of one x402 authorization. A record is replaced, never changed in place. */
export interface Reservation {
  /**
   * - `reserved`: its tool has not succeeded, and nothing is taken. With no response beside it, the tool is
   *   running, or may run again, or a crash cut it short.
   * - `earned`: the result is stored and withheld, while the payment is on its way.
   * - `paid`: the payment has landed.
   * - `unpaid`: the chain refused the payment. The result is kept, in case the payer makes it good.
   */
  readonly state: 'reserved' | 'earned' | 'paid' | 'unpaid'
  readonly authorization: Authorization
  readonly serviceId: bigint
  readonly tool: string
  /** The hash of the invocation, the authorization and the payer's ticket. A retry has the same. */
  readonly call: string
  /** The gas limit for collecting it. */
  readonly gas: number
  /** The authorization was unused at this height. */
  readonly sinceBlock: number
  /** How many attempts to collect it have failed. */
  readonly failures: number
  /** Unix milliseconds at which to go on collecting it if it is `earned`, and otherwise to forget it. */
  readonly dueAt: number
  /** The transaction that paid it. */
  readonly txHash?: Hex
}

/** The sole right to change one reservation, across every process that shares the store. */
export interface ReservationTurn {
  /** Follows `write`. */
  readonly record: Reservation | undefined
  /** The JSON-RPC `result` or `error` member that the tool gave. */
  response(): Promise<string | undefined>
  /** Durable on return, and atomic. A `response` of null clears the stored one; leaving it out keeps it. */
  write(record: Reservation, response?: string | null): Promise<void>
  remove(): Promise<void>
}

/** Reservations by an id of at most 200 characters. */
export interface Reservations {
  /** The last durable record, without waiting for the turn. */
  read(id: string): Promise<Reservation | undefined>
  /** As `VoucherStore.turn`. With a `mostWaiting` of 0, it runs at once or not at all. */
  turn<T>(id: string, work: (turn: ReservationTurn) => Promise<T>, mostWaiting?: number): Promise<T>
  /** The ids of those whose `dueAt` is at most `now`, whichever process wrote them. */
  due(now: number): Promise<string[]>
}
