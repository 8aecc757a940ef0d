import { skipToken, type UseQueryResult, useQuery, useQueryClient } from '@tanstack/react-query'
import * as Revocation from '../../sdk/protocol/Revocation.ts'
import { findRevocations, type Lookup } from '../../sdk/relays/lookup.ts'
import { parseRelayUrls } from '../../sdk/relays/urls.ts'
import type { KeptGrant } from '../../server/delegations/grants.ts'
import type { Money } from '../../server/delegations/money.ts'
import { type Site, useSite } from '../_shell/site.tsx'
import { rpc } from '../_trpc/browser.tsx'
import { relaysAt } from './delivery.ts'
import { hasBegun } from './files.ts'
import type { Grant } from './grant.ts'
import { keepGrant, loadGrant } from './shelf.ts'

/** Null when neither this browser nor the account has it. */
export function useGrant(id: string | undefined): UseQueryResult<Grant | null> {
  const site = useSite()
  return useQuery({
    queryKey: ['grants', id, site.user],
    queryFn: id === undefined ? skipToken : () => loadGrant(site, id),
    // Signing in changes the key, and must not take a half-filled form off the page.
    placeholderData: (before) => (before?.id === id ? before : undefined),
  })
}

export type Keep = (grant: Grant, change?: (before: KeptGrant) => Partial<KeptGrant>) => Promise<void>

/** Keeps a grant, and brings the page up to date. */
export function useKeep(): Keep {
  const [site, queries] = [useSite(), useQueryClient()]
  return async (grant, change) => {
    await keepGrant(site, grant, change)
    await queries.invalidateQueries({ queryKey: ['grants'] })
  }
}

export function readMoney({ id, chain }: Grant): Promise<Money> {
  return rpc.delegations.money.query({ id, rootId: chain.root.id })
}

/** It has no data for a visitor. */
export function useMoney(grant: Grant): UseQueryResult<Money> {
  const { user } = useSite()
  return useQuery({
    queryKey: ['money', grant.id, user],
    queryFn: user ? () => readMoney(grant) : skipToken,
    refetchInterval: 4000,
  })
}

/** The marketplace's relays, and any other that these grants were sent to. */
export function relaysOf({ deployment }: Site, grants: readonly Grant[]): string[] {
  const used = grants.flatMap(({ receipts }) => receipts.filter(({ via }) => via === 'relay'))
  return parseRelayUrls([...deployment.relays, ...used.map(({ url }) => url)])
}

/** What the relays know. A delegation can be revoked from anywhere, so what they show is kept. */
export function useRevocations(grants: readonly Grant[]): Lookup | undefined {
  const [site, keep] = [useSite(), useKeep()]
  return useQuery({
    queryKey: ['revocations', grants.map(({ id }) => id)],
    enabled: grants.length > 0,
    refetchInterval: 30_000,
    async queryFn() {
      const chains = grants.map(({ chain }) => chain)
      const lookup = await findRevocations(relaysAt(site, relaysOf(site, grants)), chains)
      const revocations = lookup.revocations.filter(hasBegun)
      for (const grant of grants.filter(({ revocation }) => !revocation)) {
        const revocation = revocations.find((each) => Revocation.concerns(grant.chain, each))
        if (revocation) await keep(grant, () => ({ revocation }))
      }
      return { ...lookup, revocations }
    },
  }).data
}
