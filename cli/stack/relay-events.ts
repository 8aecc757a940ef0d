import { statSync } from 'node:fs'
import { join } from 'node:path'
import {
  type Event,
  EventRepository,
  type EventRepositoryUpsertResult,
  type Filter,
} from '@nostr-relay/common'
import { type Database, open, type RootDatabase } from 'lmdb'
import { matchFilter, type Filter as NostrFilter } from 'nostr-tools/filter'
import { isAddressableKind, isReplaceableKind } from 'nostr-tools/kinds'
import { sha256, stringToBytes } from 'viem'

const formatVersion = 1
const largestPage = 500
const mostEvents = 200_000
const largestFile = 2 * 1024 ** 3
const largestAnswer = 8 * 1024 * 1024

/** A term (a tag's value, a kind, or everything), the event's time, and its id. */
type IndexKey = [string, number, string]

/** Hashed, as LMDB's keys are short. */
function term(name: string, value: string | number): string {
  return sha256(stringToBytes(`${name}:${value}`)).slice(2, 34)
}

function indexKeys(event: Event): IndexKey[] {
  const tags = event.tags.flatMap(([name, value]) =>
    name?.length === 1 && value ? term(`#${name}`, value) : [],
  )
  return [term('all', ''), term('kind', event.kind), ...tags].map((each) => [
    each,
    event.created_at,
    event.id,
  ])
}

/** The narrowest terms, of which every match has one. */
function termsOf(filter: NostrFilter): string[] {
  const [tag, values] = Object.entries(filter).find(([name]) => name.startsWith('#')) ?? []
  if (tag && Array.isArray(values)) return values.map((value) => term(tag, value))
  return filter.kinds?.map((kind) => term('kind', kind)) ?? [term('all', '')]
}

/** The place that a newer event from the same key takes over. */
function slotOf({ kind, pubkey, tags }: Event): string | undefined {
  if (isReplaceableKind(kind)) return term(pubkey, kind)
  return isAddressableKind(kind)
    ? term(`${pubkey}:${kind}`, tags.find(([name]) => name === 'd')?.[1] ?? '')
    : undefined
}

export function matches(filter: Filter, event: Event): boolean {
  return matchFilter(filter as NostrFilter, event)
}

/** A relay's events in LMDB. As on public relays, only tags of one letter are indexed. */
export class RelayEvents extends EventRepository {
  readonly #path: string
  readonly #root: RootDatabase<number, string>
  readonly #events: Database<Event, string>
  readonly #index: Database<true, IndexKey>
  readonly #slots: Database<string, string>

  constructor(folder: string) {
    super()
    this.#path = join(folder, 'events.mdb')
    this.#root = open({ path: this.#path, encoding: 'json', overlappingSync: false })
    const version = this.#root.get('version') ?? formatVersion
    if (version !== formatVersion) {
      throw new Error(
        `The relay's data in ${folder} is of format ${version}; this Farebox reads ${formatVersion}.`,
      )
    }
    this.#root.putSync('version', formatVersion)
    this.#events = this.#root.openDB({ name: 'events', encoding: 'json' })
    this.#index = this.#root.openDB({ name: 'index', encoding: 'json' })
    this.#slots = this.#root.openDB({ name: 'slots', encoding: 'json' })
  }

  isSearchSupported(): boolean {
    return false
  }

  async upsert(event: Event): Promise<EventRepositoryUpsertResult> {
    const { entryCount } = this.#events.getStats() as { entryCount: number }
    if (entryCount >= mostEvents || statSync(this.#path).size >= largestFile) {
      throw new Error('this relay is full')
    }
    return this.#root.transaction(() => {
      const slot = slotOf(event)
      const older = slot && this.#events.get(this.#slots.get(slot) ?? '-')
      if (older) {
        if (
          older.created_at > event.created_at ||
          (older.created_at === event.created_at && older.id <= event.id)
        ) {
          return { isDuplicate: true }
        }
        this.#events.removeSync(older.id)
        for (const key of indexKeys(older)) this.#index.removeSync(key)
      }
      if (slot) this.#slots.putSync(slot, event.id)
      this.#events.putSync(event.id, event)
      for (const key of indexKeys(event)) this.#index.putSync(key, true)
      return { isDuplicate: false }
    })
  }

  find(filter: Filter): Event[] {
    const limit = Math.min(filter.limit ?? largestPage, largestPage)
    let bytes = 0
    const newest = (ids: Iterable<string>): Event[] => {
      const found: Event[] = []
      for (const id of ids) {
        const event = this.#events.get(id)
        if (!event || !matches(filter, event)) continue
        bytes += JSON.stringify(event).length
        // A page that was cut short would pass for the last one, and could hide a revocation.
        if (bytes > largestAnswer) throw new Error('error: the answer is too large; ask for fewer events')
        if (found.push(event) >= limit && !filter.ids) break
      }
      return found
    }
    const idsUnder = (each: string): Iterable<string> =>
      this.#index
        .getKeys({ start: [each, (filter.until ?? Number.MAX_SAFE_INTEGER) + 1], end: [each], reverse: true })
        .map(([, , id]) => id)
    const found = filter.ids
      ? newest(filter.ids)
      : termsOf(filter as NostrFilter).flatMap((each) => newest(idsUnder(each)))
    return [...new Map(found.map((event) => [event.id, event])).values()]
      .sort((a, b) => b.created_at - a.created_at)
      .slice(0, limit)
  }

  destroy(): Promise<void> {
    return this.#root.close()
  }
}
