export type Json = string | number | boolean | null | Json[] | { [key: string]: Json | undefined }

/** Given the stored value, returns the next one, `undefined` to delete it, or the same object to leave it. */
export type Change = (value: Json | undefined) => Json | undefined

/**
 * Where a client remembers what it owes. Every process that shares a payer shares its journal, so `update`
 * must be atomic among all of them. Values are never mutated, and an implementation may hand out its own.
 */
export interface Journal {
  get(key: string): Promise<Json | undefined>
  /** The entries whose key starts with the prefix, in no particular order. */
  list(prefix: string): Promise<[key: string, value: Json][]>
  /**
   * Resolves, with the new value, once the change would outlive this process. `change` may run more than
   * once; if it throws, nothing is stored.
   */
  update(key: string, change: Change): Promise<Json | undefined>
  /** Resolves once the changes made so far would outlive a power cut. */
  flush(): Promise<void>
}

/** Forgets everything on exit, deposits included: those of unused sessions then wait for a reclaim by hand. */
export function memoryJournal(): Journal {
  const entries = new Map<string, Json>()
  return {
    get: async (key) => entries.get(key),
    list: async (prefix) => [...entries].filter(([key]) => key.startsWith(prefix)),
    async update(key, change) {
      const value = change(entries.get(key))
      if (value === undefined) entries.delete(key)
      else entries.set(key, value)
      return value
    },
    flush: async () => {},
  }
}
