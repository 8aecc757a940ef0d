import { useMutation, useQueryClient } from '@tanstack/react-query'
import type { Revocation } from '../../../sdk/protocol/Revocation.ts'
import type { Money } from '../../../server/delegations/money.ts'
import { useSite } from '../../_shell/site.tsx'
import { serversOf, spreadRevocation } from '../delivery.ts'
import type { Grant } from '../grant.ts'
import { useKeep } from '../queries.ts'
import { withReceipts } from '../shelf.ts'

export interface Revoking {
  /** Ends authority and money side by side, so that a slow node or a declined prompt holds up only its half. */
  all(revocation: Revocation, relays: string[]): void
  endMoney(): void
  isSpreading: boolean
  isEndingMoney: boolean
  error: Error | null
}

export function useRevoking(grant: Grant, money: Money | undefined): Revoking {
  const [site, keep, queries] = [useSite(), useKeep(), useQueryClient()]
  const spreading = useMutation({
    async mutationFn({ revocation, relays }: { revocation: Revocation; relays: string[] }) {
      const nodes = [...serversOf(grant.chain.leaf.scopes), ...(money?.endpoints ?? [])]
      await Promise.all([
        keep(grant, () => ({ revocation })),
        spreadRevocation(site, revocation, { relays, nodes }, (receipts) =>
          keep(grant, (before) => withReceipts(before, receipts)),
        ),
      ])
    },
  })
  const ending = useMutation({
    mutationFn: async () => (await import('./end-money.ts')).endMoney(site, grant),
    onSettled: () => queries.invalidateQueries({ queryKey: ['money'] }),
  })
  return {
    all(revocation, relays) {
      spreading.mutate({ revocation, relays })
      if (site.user && !ending.isPending) ending.mutate()
    },
    endMoney: () => ending.mutate(),
    isSpreading: spreading.isPending,
    isEndingMoney: ending.isPending,
    error: ending.error ?? spreading.error,
  }
}
