import { LRUCache } from 'lru-cache'
import { attempt } from '../protocol/Crypto.ts'
import type { DelegationChain } from '../protocol/DelegationChain.ts'
import * as Json from '../protocol/Json.ts'
import type { Refusal } from '../protocol/Refusal.ts'
import * as Revocation from '../protocol/Revocation.ts'
import { findRevocations, uncheckedRefusal } from '../relays/lookup.ts'
import type { Relays } from '../relays/socket.ts'
import { subscribe } from '../relays/subscribe.ts'

/** How long "not revoked" holds, from when the relays were asked. */
const clearFor = 60_000
const refreshAfter = 30_000
/** After a failed lookup, calls are refused for this long without asking again. */
const retryAfter = 2000
/** Junk does not go away, and is costly to read again. */
const retryCutOffAfter = 30_000
/** A chain that has made no call for this long is no longer refreshed. */
const idleAfter = 600_000
const mostChains = 10_000
const chainsPerQuery = 40
/** Lookups that fall due together share a query. */
const gathering = 5

interface Watched {
  chain: DelegationChain
  usedAt: number
  clearAt: number
  failure?: { at: number; pause: number; refusal: Refusal }
  lookup?: Promise<void>
}

/** Keeps a recent answer from the relays for each chain in use, so that calls seldom wait for one. */
export class RevocationWatch {
  readonly #relays: Relays
  readonly #now: () => number
  readonly #keep: (revocation: Revocation.Revocation) => Promise<unknown>
  readonly #watched = new LRUCache<string, Watched>({ max: mostChains })
  #batch: { members: Watched[]; done: Promise<void> } | undefined
  #stops: (() => void)[] | undefined

  /** `keep` puts a revocation in force. */
  constructor(
    relays: Relays,
    now: () => number,
    keep: (revocation: Revocation.Revocation) => Promise<unknown>,
  ) {
    this.#relays = relays
    this.#now = now
    this.#keep = keep
  }

  /** Resolves with a refusal unless the relays have lately been read. What they held has then been kept. */
  async check(chain: DelegationChain): Promise<Refusal | undefined> {
    const now = this.#now()
    let watched = this.#watched.get(chain.leaf.id)
    if (!watched) {
      watched = { chain, usedAt: now, clearAt: -Infinity }
      this.#watched.set(chain.leaf.id, watched)
      this.#listen()
    }
    watched.usedAt = now
    if (isWithin(watched.clearAt, now, clearFor)) return undefined
    if (mayAsk(watched, now)) await this.#refresh(watched)
    return watched.failure?.refusal
  }

  /** Call every few seconds. */
  refreshDue(): void {
    const now = this.#now()
    for (const watched of this.#active()) {
      if (!isWithin(watched.clearAt, now, refreshAfter) && mayAsk(watched, now)) void this.#refresh(watched)
    }
  }

  close(): void {
    for (const stop of this.#stops ?? []) stop()
    this.#stops = []
  }

  #active(): Watched[] {
    const now = this.#now()
    return [...this.#watched.values()].filter(({ usedAt }) => now - usedAt < idleAfter)
  }

  #refresh(watched: Watched): Promise<void> {
    if (watched.lookup) return watched.lookup
    if (!this.#batch || this.#batch.members.length === chainsPerQuery) {
      const members: Watched[] = []
      const done = new Promise((resolve) => setTimeout(resolve, gathering)).then(async () => {
        if (this.#batch?.members === members) this.#batch = undefined
        await this.#lookUp(members)
      })
      this.#batch = { members, done }
    }
    this.#batch.members.push(watched)
    watched.lookup = this.#batch.done
    return watched.lookup
  }

  async #lookUp(members: Watched[]): Promise<void> {
    const askedAt = this.#now()
    const keeping: Promise<boolean>[] = []
    const chains = members.map(({ chain }) => chain)
    const { complete, readings } = await findRevocations(this.#relays, chains, (revocation) => {
      keeping.push(this.#tryKeep(revocation))
    })
    const kept = (await Promise.all(keeping)).every(Boolean)
    const isCutOff = readings.some(({ status }) => status === 'cut off')
    if (members.length > 1 && isCutOff) {
      // Anyone can bury one delegation's id in junk. That must not stop those that shared its query.
      const half = members.length >> 1
      await Promise.all([this.#lookUp(members.slice(0, half)), this.#lookUp(members.slice(half))])
      return
    }
    const pause = isCutOff ? retryCutOffAfter : retryAfter
    const failure =
      complete && kept ? undefined : { at: this.#now(), pause, refusal: uncheckedRefusal(readings) }
    for (const watched of members) {
      Object.assign(watched, { failure, lookup: undefined }, !failure && { clearAt: askedAt })
    }
  }

  #tryKeep(revocation: Revocation.Revocation): Promise<boolean> {
    return this.#keep(revocation).then(
      () => true,
      () => false,
    )
  }

  #listen(): void {
    this.#stops ??= this.#relays.urls.map((url) =>
      subscribe(this.#relays, url, {
        onRevocation: (envelope) => this.#hear(envelope),
        onListening: () => {
          for (const watched of this.#active())
            void Promise.resolve(watched.lookup).then(() => this.#refresh(watched))
        },
      }),
    )
  }

  #hear(envelope: unknown): void {
    if (!Json.isObject(envelope)) return
    const named = [...this.#watched.values()].find(({ chain }) =>
      chain.links.some(({ id }) => id === envelope.delegation_id),
    )
    const revocation = named && attempt(() => Revocation.verify(this.#relays.crypto, envelope))
    if (revocation && Revocation.concerns(named.chain, revocation)) void this.#tryKeep(revocation)
  }
}

function mayAsk({ failure }: Watched, now: number): boolean {
  return !failure || !isWithin(failure.at, now, failure.pause)
}

/** A clock that was set back must not stretch an old answer. */
function isWithin(since: number, now: number, duration: number): boolean {
  return now >= since && now - since < duration
}
