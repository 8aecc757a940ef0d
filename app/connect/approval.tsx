'use client'

import { useQuery } from '@tanstack/react-query'
import dynamic from 'next/dynamic'
import type { ReactNode } from 'react'
import type * as Pairing from '../../sdk/protocol/Pairing.ts'
import { useSite } from '../_shell/site.tsx'
import { useTRPC } from '../_trpc/browser.tsx'
import { Card } from '../_ui/card.tsx'
import { Loaded, Skeleton } from '../_ui/loaded.tsx'
import { SignInButton } from '../_wallet/sign-in-button.tsx'
import { usePlans } from '../_wallet/transaction.tsx'
import { LimitsForm } from '../budgets/limits-form.tsx'
import { DelegateOffer } from './delegate-offer.tsx'

const Granted = dynamic(async () => (await import('./granted.tsx')).Granted, {
  ssr: false,
  loading: Skeleton,
})

export function Approval({ request, query }: { request: Pairing.Request; query: string }): ReactNode {
  const { key, budget, dailyCap, topPrice: maxPrice } = request
  const { user } = useSite()
  const transact = usePlans(() => import('../budgets/plans.tsx'))
  const known = useQuery(useTRPC().budgets.key.queryOptions({ key }, { enabled: !!user }))
  if (known.data) return <Granted budget={known.data} request={request} />
  // The form stays mounted through signing in, so what was typed is kept.
  const blocker = !user ? (
    <SignInButton>Sign in to approve</SignInButton>
  ) : known.data === null ? undefined : (
    <Loaded query={known}>{() => null}</Loaded>
  )
  return (
    <>
      {request.agent && <DelegateOffer query={query} />}
      <Card title="Set its limits" description="The amounts come from the link, and are only suggestions.">
        <div className="mb-4 rounded-lg bg-sunken p-3">
          <p className="text-muted text-xs">
            The agent's key. Anyone can write a link like this, so use only one that your own agent gave you.
          </p>
          <p className="wrap-anywhere mt-1 font-mono text-[13px]">{key}</p>
        </div>
        <LimitsForm
          initial={{ budget, dailyCap, maxPrice }}
          blocker={blocker}
          onSubmit={(choice) => transact(({ grantPlan }) => grantPlan(key, choice))}
        />
      </Card>
    </>
  )
}
