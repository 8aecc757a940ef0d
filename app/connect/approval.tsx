'use client'

import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import * as Pairing from '../../sdk/protocol/Pairing.ts'
import type { KeyBudget as Budget } from '../../server/budgets/keys.ts'
import { useSite } from '../_shell/site.tsx'
import { useTRPC } from '../_trpc/browser.tsx'
import { ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Loaded } from '../_ui/loaded.tsx'
import { Notice } from '../_ui/notice.tsx'
import { SignInButton } from '../_wallet/sign-in-button.tsx'
import { useTransaction } from '../_wallet/transaction.tsx'
import { KeyBudget } from '../budgets/key-budget.tsx'
import { LimitsForm } from '../budgets/limits-form.tsx'
import { editPlan, grantPlan } from '../budgets/plans.tsx'

/** The composer takes the same query as this page. */
function DelegateOffer({ request }: { request: Pairing.Request }): ReactNode {
  if (!request.agent) return null
  const href = `/delegations/new?${Pairing.toQuery(request)}`
  const action = (
    <ButtonLink small href={href} prefetch={false}>
      Choose its tools
    </ButtonLink>
  )
  return (
    <Notice tone="accent" title="Limit what it may call, too" action={action}>
      A delegation names the tools that this budget pays for, and every call leaves a signed trail. It takes
      one more signature, from a Bitcoin address.
    </Notice>
  )
}

function Granted({ budget, request }: { budget: Budget; request: Pairing.Request }): ReactNode {
  const transact = useTransaction()
  const { limits, revoked, expired, name } = budget
  const asked = request.budget ?? limits.budget
  const {
    dailyCap = limits.dailyCap === limits.budget ? asked : limits.dailyCap,
    topPrice: maxPrice = limits.maxPrice,
  } = request
  const isNews = asked !== limits.budget || dailyCap !== limits.dailyCap || maxPrice !== limits.maxPrice
  return (
    <>
      <Card
        title="This agent's budget"
        description={!revoked && !expired && 'It is in force. You can go back to your agent.'}
        action={
          <ButtonLink small href="/budgets">
            All budgets
          </ButtonLink>
        }
      >
        <KeyBudget budget={budget} />
      </Card>
      {!revoked && !limits.delegationId && (
        <DelegateOffer request={{ ...request, budget: asked, dailyCap, topPrice: maxPrice }} />
      )}
      {revoked && (
        <Notice tone="warn" title="You revoked this key, which is final">
          Run <code>farebox connect</code> again to make a new one.
        </Notice>
      )}
      {!revoked && (isNews || expired) && (
        <Card
          title={expired ? 'Renew it' : 'The link suggests other limits'}
          description="Nothing changes unless you approve."
        >
          <LimitsForm
            initial={{
              ...limits,
              name,
              budget: asked,
              dailyCap,
              maxPrice,
              expiresAt: expired ? undefined : limits.expiresAt,
            }}
            onSubmit={(choice) => transact(editPlan(budget, choice))}
          />
        </Card>
      )}
    </>
  )
}

export function Approval({ request }: { request: Pairing.Request }): ReactNode {
  const { key, budget, dailyCap, topPrice: maxPrice } = request
  const { user } = useSite()
  const transact = useTransaction()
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
      <DelegateOffer request={request} />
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
          onSubmit={(choice) => transact(grantPlan(key, choice))}
        />
      </Card>
    </>
  )
}
