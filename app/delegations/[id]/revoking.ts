import { useMutation, useQueryClient } from '@tanstack/react-query'
import type { Revocation } from '../../../sdk/protocol/Revocation.ts'
import type { Money } from '../../../server/delegations/money.ts'
import { type Site, useSite } from '../../_shell/site.tsx'
import type { Step } from '../../_wallet/steps.ts'
import { closeSessions } from '../../budgets/closing.ts'
import { revokeKeyStep } from '../../budgets/plans.tsx'
import { serversOf, spreadRevocation } from '../delivery.ts'
import { readMoney, useKeep } from '../queries.ts'
import { type Grant, withReceipts } from '../shelf.ts'

export function isAtStake({ keys, open }: Money): boolean {
  return open.length > 0 || keys.some(({ revoked, open }) => !revoked || open.length > 0)
}

/** Keys first, so that none opens a session behind the closing of the others. */
async function endMoney(site: Site, grant: Grant): Promise<void> {
  const money = await readMoney(grant)
  if (!isAtStake(money)) return
  const close: Step = {
    label: 'Close the open sessions',
    async run(tools) {
      const { keys, open } = await readMoney(grant)
      await closeSessions(tools, [
        ...new Set([...open.map(({ id }) => id), ...keys.flatMap((key) => key.open)]),
      ])
    },
  }
  const steps = [...money.keys.filter(({ revoked }) => !revoked).map(({ key }) => revokeKeyStep(key)), close]
  const { runPlan } = await import('../../_wallet/run-plan.ts')
  await runPlan(
    site,
    { title: 'Revoke', description: '', facts: {}, confirm: '', steps, done: 'Ended' },
    0,
    () => {},
  )
}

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
    mutationFn: () => endMoney(site, grant),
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
