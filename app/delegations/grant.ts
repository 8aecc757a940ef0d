import type * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import type { KeptGrant } from '../../server/delegations/grants.ts'
import type { Notes } from '../../server/delegations/notes.ts'
import { shorten } from '../_ui/hash.tsx'

/** A kept delegation whose signatures have been checked here. */
export interface Grant extends Omit<KeptGrant, 'chain'> {
  id: string
  chain: DelegationChain.DelegationChain
  /** Whether this browser has the only copy. */
  inBrowser: boolean
}

export function newGrant(chain: DelegationChain.DelegationChain, notes: Partial<Notes> = {}): Grant {
  return { name: '', services: [], receipts: [], ...notes, id: chain.leaf.id, chain, inBrowser: true }
}

export function titleOf({ name, chain }: Grant): string {
  return name || `Agent ${shorten(chain.leaf.agent)}`
}
