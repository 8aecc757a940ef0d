import { LRUCache } from 'lru-cache'
import type { DelegationChain } from '../protocol/DelegationChain.ts'
import type { Revocation } from '../protocol/Revocation.ts'
import type { AuthorityStore, Revoked, Revoker } from './store.ts'

export const defaultMostRevocations = 1_000_000
const mostInMemory = 100_000
/** Counting is slow in a full store, and other servers may be adding to it. */
const recountAfter = 10_000

/**
 * Caps the stored revocations, which anyone can sign without end and which are never dropped. A full store still
 * takes those of delegations that matter to its server. It holds the others in memory.
 */
export class Revocations {
  readonly #store: AuthorityStore
  readonly #most: number
  readonly #vouched = new LRUCache<string, true>({ maxSize: mostInMemory, sizeCalculation: () => 1 })
  readonly #unstored = new LRUCache<string, Revoked>({ maxSize: mostInMemory, sizeCalculation: () => 1 })
  #count: { at: number; stored: Promise<number>; added: number } | undefined

  constructor(store: AuthorityStore, most: number) {
    this.#store = store
    this.#most = most
  }

  /** Says that a chain was used under a session that names it, or for a principal that the server lists. */
  vouch({ links }: DelegationChain): void {
    for (const { id } of links) this.#vouched.get(id) ?? this.#vouched.set(id, true)
  }

  /** Puts a revocation in force, and resolves to whether it is stored too. */
  async keep(revocation: Revocation): Promise<boolean> {
    const { delegation_id: delegationId, signer, signed_at: signedAt } = revocation
    const revoker = { delegationId, address: signer.address }
    // A link that isn't registered has not been checked against its revoker, so it can't be one that matters.
    const matters = this.#vouched.has(delegationId) && (await this.#store.link(delegationId))
    if (matters || (await this.#takeRoom()) || (await this.#store.revoked([revoker]))) {
      await this.#store.revoke(revocation)
      return true
    }
    this.#unstored.set(keyOf(revoker), { ...revoker, signedAt })
    return false
  }

  unstored(revokers: readonly Revoker[]): Revoked | undefined {
    if (this.#unstored.size === 0) return undefined
    return revokers.map((revoker) => this.#unstored.get(keyOf(revoker))).find(Boolean)
  }

  async #takeRoom(): Promise<boolean> {
    const at = performance.now()
    if (!this.#count || at - this.#count.at > recountAfter) {
      this.#count = { at, stored: this.#store.countRevocations(), added: 0 }
    }
    const count = this.#count
    const stored = await count.stored.catch((error: unknown) => {
      this.#count = undefined
      throw error
    })
    return stored + count.added++ < this.#most
  }
}

function keyOf({ delegationId, address }: Revoker): string {
  return `${delegationId}:${address}`
}
