import { portable } from '../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import type { KeptGrant } from '../../server/delegations/grants.ts'
import type { Notes, Receipt } from '../../server/delegations/notes.ts'
import type { Site } from '../_shell/site.tsx'
import { rpc } from '../_trpc/browser.tsx'
import { Failure } from '../_wallet/failure.ts'
import { browserShelf } from './browser-shelf.ts'
import type { Grant } from './grant.ts'

type Keeper = Pick<Site, 'user'>

export function toGrant(kept: KeptGrant, inBrowser = false): Grant {
  // Scopes that only other verifiers know must still be shown and revoked.
  const chain = DelegationChain.verify(portable, kept.chain, 'permissive')
  return { ...kept, id: chain.leaf.id, chain, inBrowser }
}

async function find({ user }: Keeper, id: string): Promise<{ kept: KeptGrant | null; inBrowser: boolean }> {
  const stored = await browserShelf.get(id)
  if (stored) return { kept: stored, inBrowser: true }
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
    await browserShelf.put(id, grant)
    const inAccount =
      !!site.user &&
      (await rpc.delegations.save.mutate(grant).then(
        () => true,
        () => false,
      ))
    if (inAccount) await browserShelf.remove(id)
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
  await browserShelf.remove(id)
}
