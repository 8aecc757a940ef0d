import { browserJournal } from '../../sdk/client/browser-journal.ts'
import type { Json } from '../../sdk/client/journal.ts'
import type { KeptGrant } from '../../server/delegations/grants.ts'

const format = 1
const journal = browserJournal('farebox-delegations')

function unpack(value: Json): KeptGrant {
  const stored = value as unknown as { format: number; grant: KeptGrant }
  if (stored.format === format) return stored.grant
  throw new Error(`A delegation in this browser has format ${stored.format}, from a newer Farebox.`)
}

/** The delegations that this browser stores, unverified. */
export const browserShelf = {
  all: async (): Promise<KeptGrant[]> => (await journal.list('')).map(([, value]) => unpack(value)),
  async get(id: string): Promise<KeptGrant | undefined> {
    const stored = await journal.get(id)
    return stored ? unpack(stored) : undefined
  },
  put: (id: string, grant: KeptGrant): Promise<unknown> =>
    journal.update(id, () => ({ format, grant }) as unknown as Json),
  remove: (id: string): Promise<unknown> => journal.update(id, () => undefined),
}
