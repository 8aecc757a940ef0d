import type { Delegation } from '../protocol/Delegation.ts'
import * as McpScope from '../protocol/McpScope.ts'
import type { AuthorityStore, Revoked, Revoker } from './store.ts'

/** JSON values under ordered keys. Reads see writes at once; the writes of one tick land together. */
export interface Table<T> {
  get(key: string): T | undefined
  put(key: string, value: T): Promise<void>
  remove(key: string): Promise<void>
  /** In key order, up to but not including `end`. */
  entries(range?: { end?: string }): Iterable<[string, T]>
}

export interface Tables {
  table<T>(name: string): Table<T>
}

/** Room for some 80,000 ordinary delegations. */
export const defaultLinkBytes = 64 * 1024 * 1024

/** Keys that start with a time sort by it, so pruning reads only what it drops. */
function sortable(milliseconds: number): string {
  return String(milliseconds).padStart(15, '0')
}

function tablesIn(tables: Tables) {
  return {
    links: tables.table<Delegation>('delegations'),
    arrivals: tables.table<{ id: string; bytes: number }>('delegation-arrivals'),
    revocations: tables.table<string>('revocations'),
    actions: tables.table<1>('actions'),
    counts: tables.table<number>('invocation-counts'),
    totals: tables.table<number>('authority-totals'),
  }
}

/** An action's id and when it was signed, or an allowance's key, its end and its count. */
interface Timed {
  at: number
  name: string
  value: number
}

export interface Contents {
  /** Oldest first. */
  links: Delegation[]
  revocations: Revoked[]
  actions: Timed[]
  counts: Timed[]
  prunedThrough: number | undefined
}

/** All that `tableAuthorityStore` has written, for moving it to another store. */
export function contentsOf(tables: Tables): Contents {
  const { links, arrivals, revocations, actions, counts, totals } = tablesIn(tables)
  const timed = ([key, value]: [string, number]): Timed => ({
    at: Number.parseInt(key, 10),
    name: key.slice(key.indexOf(':') + 1),
    value,
  })
  return {
    links: [...arrivals.entries()].flatMap(([, { id }]) => links.get(id) ?? []),
    revocations: Array.from(revocations.entries(), ([key, signedAt]) => {
      const [delegationId = '', address = ''] = key.split(':')
      return { delegationId, address, signedAt }
    }),
    actions: Array.from(actions.entries(), timed),
    counts: Array.from(counts.entries(), timed),
    prunedThrough: totals.get('prunedThrough'),
  }
}

/** The store of a server that alone owns its tables, such as a node's embedded database. */
export function tableAuthorityStore(tables: Tables, mostLinkBytes = defaultLinkBytes): AuthorityStore {
  const { links, arrivals, revocations, actions, counts, totals } = tablesIn(tables)
  let prunedThrough = totals.get('prunedThrough') ?? -Infinity

  const countKey = ({ expiresAt, key }: McpScope.Allowance): string => `${sortable(expiresAt)}:${key}`
  const countOf = (allowance: McpScope.Allowance): number => counts.get(countKey(allowance)) ?? 0

  function revoked(revokers: readonly Revoker[]): Revoked | undefined {
    for (const revoker of revokers) {
      const signedAt = revocations.get(`${revoker.delegationId}:${revoker.address}`)
      if (signedAt) return { ...revoker, signedAt }
    }
    return undefined
  }

  /** Frees a tenth at a time, as listing the arrivals is slow. */
  function makeRoom(used: number, writes: Promise<void>[]): number {
    let left = used
    for (const [key, { id, bytes }] of arrivals.entries()) {
      if (left <= 0.9 * mostLinkBytes) break
      writes.push(links.remove(id), arrivals.remove(key))
      left -= bytes
    }
    return left
  }

  return {
    link: async (id) => links.get(id),
    async register(envelopes) {
      const writes: Promise<void>[] = []
      let used = totals.get('linkBytes') ?? 0
      let arrival = totals.get('arrivals') ?? 0
      if (used > mostLinkBytes) used = makeRoom(used, writes)
      for (const envelope of envelopes.filter(({ id }) => !links.get(id))) {
        const bytes = JSON.stringify(envelope).length
        writes.push(
          links.put(envelope.id, envelope),
          arrivals.put(sortable(++arrival), { id: envelope.id, bytes }),
        )
        used += bytes
      }
      await Promise.all([...writes, totals.put('linkBytes', used), totals.put('arrivals', arrival)])
    },
    async revoke({ delegation_id, signer, signed_at }) {
      const key = `${delegation_id}:${signer.address}`
      const earlier = revocations.get(key)
      const count = (totals.get('revocations') ?? 0) + (earlier ? 0 : 1)
      await Promise.all([revocations.put(key, earlier ?? signed_at), totals.put('revocations', count)])
    },
    countRevocations: async () => totals.get('revocations') ?? 0,
    revoked: async (revokers) => revoked(revokers),
    async consume({ actionId, signedAt, revokers, allowances }) {
      const revocation = revoked(revokers)
      if (revocation) return revocation
      const key = `${sortable(signedAt)}:${actionId}`
      if (signedAt <= prunedThrough || actions.get(key)) return 'already used'
      const charged = McpScope.choose(allowances, countOf)
      if (!charged) return 'exhausted'
      await Promise.all([
        actions.put(key, 1),
        ...charged.map((each) => counts.put(countKey(each), countOf(each) + 1)),
      ])
      return 'consumed'
    },
    async prune(before) {
      const stale = [...actions.entries({ end: sortable(before) })].map(([key]) => key)
      const newest = stale.at(-1)
      if (!newest) return
      prunedThrough = Math.max(prunedThrough, Number.parseInt(newest, 10))
      const ended = [...counts.entries({ end: sortable(prunedThrough) })].map(([key]) => counts.remove(key))
      const removals = new Set(stale.map((key) => actions.remove(key)))
      await Promise.all([...removals, ...ended, totals.put('prunedThrough', prunedThrough)])
    },
  }
}

/** Forgets everything at exit, revocations and counts included. For tests and short-lived servers. */
export function memoryTables(): Tables {
  const tables = new Map<string, Map<string, unknown>>()
  return {
    table<T>(name: string): Table<T> {
      const rows = (tables.get(name) ?? new Map()) as Map<string, T>
      tables.set(name, rows)
      return {
        get: (key) => rows.get(key),
        put: async (key, value) => void rows.set(key, value),
        remove: async (key) => void rows.delete(key),
        entries: ({ end = '\uffff' } = {}) =>
          [...rows].filter(([key]) => key < end).sort(([a], [b]) => (a < b ? -1 : 1)),
      }
    },
  }
}
