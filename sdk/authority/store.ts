import type { Delegation } from '../protocol/Delegation.ts'
import type { Allowance } from '../protocol/McpScope.ts'
import type { Revocation } from '../protocol/Revocation.ts'

/** A link, and one of the two addresses that may revoke it. */
export interface Revoker {
  delegationId: string
  address: string
}

export interface Revoked extends Revoker {
  signedAt: string
}

/** One verified action, about to be acted on. */
export interface Use {
  actionId: string
  /** Unix milliseconds. The id covers it, so an action always comes with the same one. */
  signedAt: number
  revokers: readonly Revoker[]
  /** One of each inner list is charged. */
  allowances: Allowance[][]
}

export type Outcome = 'consumed' | 'already used' | 'exhausted' | Revoked

/** What a verifying server must remember. A write resolves when it is durable. */
export interface AuthorityStore {
  link(id: string): Promise<Delegation | undefined>
  /** May forget the oldest links to make room; clients then register again. Counts are not lost with them. */
  register(links: readonly Delegation[]): Promise<void>
  /** Kept for ever, even for a link that is not known yet. */
  revoke(revocation: Revocation): Promise<void>
  countRevocations(): Promise<number>
  revoked(revokers: readonly Revoker[]): Promise<Revoked | undefined>
  /** Atomically records the action and charges its allowances, or changes nothing and says why. */
  consume(use: Use): Promise<Outcome>
  /**
   * Drops the records of actions signed before this time. An action no newer than the last one dropped is
   * `already used` from then on, whatever the clock does, so the counts of links that ended by then can go.
   */
  prune(before: number): Promise<void>
}
