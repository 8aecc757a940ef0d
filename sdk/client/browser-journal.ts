import { createStore, get, promisifyRequest } from 'idb-keyval'
import type { Journal, Json } from './journal.ts'

/** A journal in IndexedDB, whose transactions make it safe to share among tabs. */
export function browserJournal(name = 'farebox'): Journal {
  const open = createStore(name, 'journal')
  return {
    get: (key) => get<Json>(key, open),
    list: (prefix) =>
      open('readonly', async (store) => {
        const range = IDBKeyRange.bound(prefix, `${prefix}\uffff`)
        const [keys, values] = await Promise.all([
          promisifyRequest(store.getAllKeys(range)),
          promisifyRequest<Json[]>(store.getAll(range)),
        ])
        return values.map((value, index): [string, Json] => [String(keys[index]), value])
      }),
    update: (key, change) =>
      open('readwrite', async (store) => {
        const before = await promisifyRequest<Json | undefined>(store.get(key))
        const value = change(before)
        if (value === undefined) store.delete(key)
        else if (value !== before) store.put(value, key)
        await promisifyRequest(store.transaction)
        return value
      }),
    // A committed transaction is as durable as the browser makes it.
    flush: async () => {},
  }
}
