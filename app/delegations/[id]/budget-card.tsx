'use client'

import type { UseQueryResult } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import type { Money } from '../../../server/delegations/money.ts'
import { useSite } from '../../_shell/site.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Loaded } from '../../_ui/loaded.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { SignInButton } from '../../_wallet/sign-in-button.tsx'
import { usePlans } from '../../_wallet/transaction.tsx'
import { KeyBudget } from '../../budgets/key-budget.tsx'
import { useBudget } from '../budget-fields.tsx'
import type { Grant } from '../grant.ts'

interface Props {
  grant: Grant
  money: UseQueryResult<Money>
  isOver: boolean
  onRevoke(): void
}

function AddBudget({ grant }: Pick<Props, 'grant'>): ReactNode {
  const [site, transact] = [useSite(), usePlans(() => import('../budget-plan.tsx'))]
  const [isOpen, setOpen] = useState(grant.key !== undefined)
  const { fields, choice } = useBudget({ key: grant.key })
  if (!isOpen) return <Button onClick={() => setOpen(true)}>Add a budget</Button>
  return (
    <div className="flex flex-col gap-4">
      {grant.key && <Notice tone="warn">The key that it was meant for does not pay under it.</Notice>}
      {fields}
      <Button
        variant="primary"
        disabled={!choice}
        onClick={() => choice && transact(({ budgetPlan }) => budgetPlan(site, grant, choice))}
      >
        Review
      </Button>
    </div>
  )
}

export function BudgetCard({ grant, money, isOver, onRevoke }: Props): ReactNode {
  const { user } = useSite()
  if (isOver && (!user || money.data?.keys.length === 0)) return null
  return (
    <Card title="Budget" description="USDC that pays only for calls under this delegation.">
      {user ? (
        <Loaded query={money}>
          {({ keys }) => (
            <div className="flex flex-col gap-5 [&>button]:self-start">
              {keys.map((budget) => (
                <KeyBudget key={budget.key} budget={budget} onRevoke={onRevoke} />
              ))}
              {keys.length === 0 && <AddBudget grant={grant} />}
            </div>
          )}
        </Loaded>
      ) : (
        <SignInButton variant="secondary">Sign in to see or add one</SignInButton>
      )}
    </Card>
  )
}
