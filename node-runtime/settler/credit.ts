import type { Address } from 'viem'
import type { Settings } from '../settings.ts'
import { loanOf, type Replicas, type SessionRecord } from '../store/voucher-store.ts'

/**
 * What the node has served against vouchers that only an ERC-1271 wallet vouches for. The wallet can change its
 * mind before settlement, so this is a loan, and it is capped.
 */
export interface Credit {
  /** Raises a session's loan to `amount`, unless that would pass a cap. */
  reserve(record: SessionRecord, amount: bigint): boolean | Promise<boolean>
  /** Makes a session's loan what its record shows. */
  follow(record: SessionRecord): void
}

/** A store that replicas share reads the loans from its own records, so it has nothing to follow. */
export function creditOf(replicas: Replicas | undefined, settings: Settings): Credit {
  if (!replicas) return new OwnCredit(settings)
  return { reserve: ({ session }, amount) => replicas.lend(session, amount, settings), follow() {} }
}

class OwnCredit implements Credit {
  readonly #bySession = new Map<bigint, bigint>()
  readonly #byPayer = new Map<Address, bigint>()
  #total = 0n
  readonly #caps: Pick<Settings, 'creditPerPayer' | 'creditPerNode'>

  constructor(caps: Pick<Settings, 'creditPerPayer' | 'creditPerNode'>) {
    this.#caps = caps
  }

  reserve(record: SessionRecord, amount: bigint): boolean {
    const more = amount - (this.#bySession.get(record.session.id) ?? 0n)
    const owed = this.#byPayer.get(record.session.client) ?? 0n
    if (owed + more > this.#caps.creditPerPayer || this.#total + more > this.#caps.creditPerNode) return false
    this.#set(record, amount)
    return true
  }

  follow(record: SessionRecord): void {
    this.#set(record, loanOf(record))
  }

  #set({ session: { id, client } }: SessionRecord, amount: bigint): void {
    const more = amount - (this.#bySession.get(id) ?? 0n)
    if (more === 0n) return
    this.#total += more
    setOrDelete(this.#bySession, id, amount)
    setOrDelete(this.#byPayer, client, (this.#byPayer.get(client) ?? 0n) + more)
  }
}

function setOrDelete<Key>(amounts: Map<Key, bigint>, key: Key, amount: bigint): void {
  if (amount === 0n) amounts.delete(key)
  else amounts.set(key, amount)
}
