import type { Address, Hex } from 'viem'
import type * as Sessions from '../chain/Sessions.ts'

export interface Funds {
  /** The most that a deposit could be right now. */
  free: bigint
  /** Only a budget has limits. */
  limits?: Limits
}

export interface Limits {
  total: bigint
  /** What closed sessions have cost, as the chain counts it. */
  spent: bigint
  dailyCap: bigint
  topPrice: bigint
  /** Unix milliseconds. */
  expiresAt: number
  /** Any service when empty. */
  services: readonly bigint[]
  delegationId: Hex | undefined
  /** What keeps `free` from being higher. */
  boundBy: 'total' | 'daily cap' | 'balance' | 'expiry' | 'revocation'
}

/**
 * Where sessions get their money. A write throws `DeclinedError` when it certainly did not happen; after
 * any other error it may still land. The client makes one write at a time among all its processes.
 */
export interface Funder {
  /** Who deposits and is refunded. */
  client: Address
  /** The secret key that signs vouchers. Each session pins its address. */
  signerKey: Hex
  funds(): Promise<Funds>
  /** May resolve before the order has landed. Sending an order twice opens one session. */
  open(order: Sessions.Order): Promise<void>
  reclaim(sessionId: bigint): Promise<void>
  rate(sessionId: bigint, score: number): Promise<void>
}

export class DeclinedError extends Error {
  override readonly name = 'DeclinedError'
}
