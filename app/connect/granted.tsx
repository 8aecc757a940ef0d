import type { ReactNode } from 'react'
import * as Pairing from '../../sdk/protocol/Pairing.ts'
import type { KeyBudget as Budget } from '../../server/budgets/keys.ts'
import { ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Notice } from '../_ui/notice.tsx'
import { usePlans } from '../_wallet/transaction.tsx'
import { KeyBudget } from '../budgets/key-budget.tsx'
import { LimitsForm } from '../budgets/limits-form.tsx'
import { DelegateOffer } from './delegate-offer.tsx'

export function Granted({ budget, request }: { budget: Budget; request: Pairing.Request }): ReactNode {
  const transact = usePlans(() => import('../budgets/plans.tsx'))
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
      {!revoked && !limits.delegationId && request.agent && (
        <DelegateOffer
          query={`${Pairing.toQuery({ ...request, budget: asked, dailyCap, topPrice: maxPrice })}`}
        />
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
            onSubmit={(choice) => transact(({ editPlan }) => editPlan(budget, choice))}
          />
        </Card>
      )}
    </>
  )
}
