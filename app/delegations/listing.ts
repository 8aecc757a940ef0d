import { type UseInfiniteQueryResult, useInfiniteQuery } from '@tanstack/react-query'
import { useSite } from '../_shell/site.tsx'
import { rpc } from '../_trpc/browser.tsx'
import { browserShelf } from './browser-shelf.ts'
import type { Grant } from './grant.ts'

interface Page {
  grants: Grant[]
  next?: number
}

async function readPage(isSignedIn: boolean, cursor: number): Promise<Page> {
  const local = cursor === 0 ? await browserShelf.all() : []
  const { grants = [], next } = isSignedIn ? await rpc.delegations.list.query({ cursor }) : {}
  if (local.length + grants.length === 0) return { grants: [] }
  // Bitcoin's code loads only when there is a signature to check.
  const { toGrant } = await import('./shelf.ts')
  const own = local.map((kept) => toGrant(kept, true))
  own.sort((a, b) => b.chain.leaf.issuedAt - a.chain.leaf.issuedAt)
  return { grants: [...own, ...grants.map((kept) => toGrant(kept))], next }
}

function distinct({ pages }: { pages: Page[] }): Grant[] {
  const seen = new Set<string>()
  return pages.flatMap(({ grants }) => grants).filter(({ id }) => !seen.has(id) && seen.add(id))
}

/** This browser's grants, then those of whoever is signed in, newest first. */
export function useGrants(): UseInfiniteQueryResult<Grant[]> {
  const { user } = useSite()
  return useInfiniteQuery({
    queryKey: ['grants', 'list', user],
    initialPageParam: 0,
    queryFn: ({ pageParam }) => readPage(!!user, pageParam),
    getNextPageParam: ({ next }) => next,
    select: distinct,
  })
}
