import type { Publication } from '../../sdk/relays/publish.ts'
import { say } from './inputs.ts'

/** Prints what each relay did, and says whether enough of them serve it. */
export function reportRelays({ published, receipts }: Publication): boolean {
  for (const { url, confirmed, cause } of receipts)
    say(`relay ${url}: ${confirmed ? 'confirmed' : `not confirmed; ${cause}`}`)
  return published
}

/** Sends to every node at once, prints what each did, and says which took it. */
export function reportNodes(
  endpoints: readonly string[],
  send: (endpoint: string) => Promise<void>,
): Promise<boolean[]> {
  return Promise.all(
    endpoints.map(async (endpoint) => {
      const failure = await send(endpoint).catch((error: Error) => error)
      const cause = failure?.message === 'fetch failed' ? 'it could not be reached' : failure?.message
      say(`node ${endpoint}: ${failure ? `not confirmed; ${cause}` : 'confirmed'}`)
      return !failure
    }),
  )
}
