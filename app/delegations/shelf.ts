import { browserJournal } from '../../sdk/client/browser-journal.ts'
import type { Json } from '../../sdk/client/journal.ts'
import { portable } from '../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import type { KeptGrant } from '../../server/delegations/grants.ts'
import type { Notes, Receipt } from '../../server/delegations/notes.ts'
import type { Site } from '../_shell/site.tsx'
import { rpc } from '../_trpc/browser.tsx'
import { Failure } from '../_wallet/failure.ts'

type Keeper = Pick<Site, 'user'>

/** A kept delegation whose signatures have been checked here. */
export interface Grant extends Omit<KeptGrant, 'chain'> {
  id: string
  chain: DelegationChain.DelegationChain
  /** Whether this browser has the only copy. */
  inBrowser: boolean
}

const format = 1
const journal = browserJournal('farebox-delegations')

export function toGrant(kept: KeptGrant, inBrowser = false): Grant {
  // Scopes that only other verifiers know must still be shown and revoked.
  const chain = DelegationChain.verify(portable, kept.chain, 'permissive')
  return { ...kept, id: chain.leaf.id, chain, inBrowser }
}

export function newGrant(chain: DelegationChain.DelegationChain, notes: Partial<Notes> = {}): Grant {
  return { name: '', services: [], receipts: [], ...notes, id: chain.leaf.id, chain, inBrowser: true }
}

function unpack(value: Json): KeptGrant {
  const stored = value as unknown as { format: number; grant: KeptGrant }
  if (stored.format === format) return stored.grant
  throw new Error(`A delegation in this browser has format ${stored.format}, from a newer Farebox.`)
}

/** Newest first. */
export async function grantsInBrowser(): Promise<Grant[]> {
  const grants = (await journal.list('')).map(([, value]) => toGrant(unpack(value), true))
  return grants.sort((a, b) => b.chain.leaf.issuedAt - a.chain.leaf.issuedAt)
}

async function find({ user }: Keeper, id: string): Promise<{ kept: KeptGrant | null; inBrowser: boolean }> {
  const stored = await journal.get(id)
  if (stored) return { kept: unpack(stored), inBrowser: true }
  return { kept: user ? await rpc.delegations.get.query({ id }) : null, inBrowser: false }
}

export async function loadGrant(site: Keeper, id: string): Promise<Grant | null> {
  const { kept, inBrowser } = await find(site, id)
  return kept && toGrant(kept, inBrowser)
}

let lastChange: Promise<unknown> = Promise.resolve()

/**
 * Keeps a delegation, or changes its notes. It goes to the browser first, so no signature is lost to a
 * server that is down, and from there to the account of whoever is signed in.
 */
export function keepGrant(
  site: Keeper,
  { id, chain, inBrowser: _, ...notes }: Grant,
  change: (before: KeptGrant) => Partial<KeptGrant> = () => ({}),
): Promise<{ inAccount: boolean }> {
  async function write(): Promise<{ inAccount: boolean }> {
    const given = { ...notes, chain: DelegationChain.toWire(chain) }
    const before = (await find(site, id).catch(() => undefined))?.kept ?? given
    const grant = { ...before, ...change(before) }
    await journal.update(id, () => ({ format, grant }) as unknown as Json)
    const inAccount =
      !!site.user &&
      (await rpc.delegations.save.mutate(grant).then(
        () => true,
        () => false,
      ))
    if (inAccount) await journal.update(id, () => undefined)
    return { inAccount }
  }
  // Nodes answer at the same time, and each answer is added to the one before.
  const written = lastChange.then(write, write)
  lastChange = written
  return written
}

/** For what a browser's copy can't do: being fetched by an agent, or found from another browser. */
export async function keepInAccount(site: Keeper, grant: Grant, notes: Partial<Notes> = {}): Promise<void> {
  if ((await keepGrant(site, grant, () => notes)).inAccount) return
  throw new Failure(
    'Your account did not take the delegation',
    'No money moved, and this browser has a copy. Check that you are signed in and keep fewer than 1,000, then try again.',
  )
}

export function withReceipts({ receipts }: KeptGrant, latest: Receipt[]): Partial<KeptGrant> {
  const isReplaced = ({ subject, url }: Receipt): boolean =>
    latest.some((each) => each.subject === subject && each.url === url)
  return { receipts: [...receipts.filter((receipt) => !isReplaced(receipt)), ...latest] }
}

export async function removeGrant({ user }: Keeper, id: string): Promise<void> {
  if (user) await rpc.delegations.remove.mutate({ id })
  await journal.update(id, () => undefined)
}
