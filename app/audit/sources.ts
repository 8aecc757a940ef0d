import * as z from 'zod'
import type { Entry } from '../../sdk/protocol/JsonStream.ts'
import { fetchNode, type Reach } from '../delegations/delivery.ts'
import { objectsIn } from '../delegations/files.ts'
import type { Source } from './trail.ts'

/** The auditor reads in one pass, so whatever an action rests on must come before it. */
const order = [/\.delegation$|\.chain\.json$/i, /\.subdelegation$/i, /\.revocation$/i, /./]

export function fileSources(files: readonly File[]): Source[] {
  const rank = ({ name }: File): number => order.findIndex((ending) => ending.test(name))
  return files
    .toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name, 'en', { numeric: true }))
    .map((file) => ({ name: file.name, entries: () => objectsIn(file.stream()) }))
}

const link = z.object({ id: z.string() })
const grantRecord = z.object({ type: z.literal('grant'), delegation: link, subdelegations: z.array(link) })
const underLink = z.union([
  z
    .object({ action: z.object({ delegation_id: z.string() }) })
    .transform(({ action }) => action.delegation_id),
  z.object({ delegationId: z.string() }).transform(({ delegationId }) => delegationId),
])

/** Of all that a reader may see, what was done under one delegation and its sub-delegations. */
export async function* under(id: string, entries: AsyncIterable<Entry>): AsyncGenerator<Entry> {
  const family = new Set([id])
  for await (const entry of entries) {
    const grant = grantRecord.safeParse(entry.value).data
    const ids = grant ? [grant.delegation, ...grant.subdelegations].map((each) => each.id) : []
    if (ids.includes(id)) for (const each of ids.slice(ids.indexOf(id))) family.add(each)
    if (ids.includes(id) || family.has(underLink.safeParse(entry.value).data ?? '')) yield entry
  }
}

/** A long log takes minutes to check, so only the answer's start has a limit. The page has a Stop for the rest. */
const patienceMs = 30_000

async function* nodeEntries(site: Reach, url: string, authorization: string): AsyncGenerator<Entry> {
  const waiting = new AbortController()
  const timer = setTimeout(() => waiting.abort(), patienceMs)
  const response = await fetchNode(site, url, { headers: { authorization }, signal: waiting.signal })
  clearTimeout(timer)
  if (response.status === 401)
    throw new Error("It did not accept the signature. Check this computer's clock.")
  if (response.status === 404)
    throw new Error("It keeps no Farebox audit log. Drop the agent's own log instead.")
  if (!response.ok || !response.body) throw new Error(`It answered with HTTP ${response.status}.`)
  // A log with no record is empty, and no fault. The empty array before it tells the reader so.
  const opening = new TransformStream<Uint8Array, Uint8Array>({
    start: (controller) => controller.enqueue(new TextEncoder().encode('[]')),
  })
  yield* objectsIn(response.body.pipeThrough(opening))
}

export function nodeSource(site: Reach, id: string, url: string, authorization: string): Source {
  return { name: new URL(url).host, entries: () => under(id, nodeEntries(site, url, authorization)) }
}

/** The kept copy comes first, so the grant and its revocation show even when no node has a record. */
export function ownCopy(chain: unknown): Source {
  return {
    name: 'Your copy',
    async *entries() {
      yield { value: chain, line: 1 }
    },
  }
}
