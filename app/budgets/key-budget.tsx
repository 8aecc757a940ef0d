'use client'

import Link from 'next/link'
import { useRouter } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { KeyBudget as Budget } from '../../server/budgets/keys.ts'
import { rpc } from '../_trpc/browser.tsx'
import { AmountButton } from '../_ui/amount-button.tsx'
import { Badge } from '../_ui/badge.tsx'
import { Button } from '../_ui/button.tsx'
import { Dialog } from '../_ui/dialog.tsx'
import { Hash, shorten } from '../_ui/hash.tsx'
import { Meter } from '../_ui/meter.tsx'
import { usePlans } from '../_wallet/transaction.tsx'
import { limitFacts } from './limit-facts.tsx'
import { LimitsForm } from './limits-form.tsx'

function Standing({
  budget: { revoked, expired, free, freeToday, balance, locked },
}: {
  budget: Budget
}): ReactNode {
  if (revoked) return <Badge tone="bad">Revoked</Badge>
  if (expired) return <Badge>Expired</Badge>
  if (free + locked === 0n) return <Badge tone="warn">Used up</Badge>
  if (freeToday + locked === 0n) return <Badge tone="warn">At today's cap</Badge>
  if (balance < free) return <Badge tone="warn">The account holds only {Amount.format(balance)}</Badge>
  return <Badge tone="good">Active</Badge>
}

interface Props {
  budget: Budget
  /** For a page that has its own way to revoke. */
  onRevoke?(): void
}

function Actions({ budget, onRevoke }: Props): ReactNode {
  const transact = usePlans(() => import('./plans.tsx'))
  const router = useRouter()
  const [editing, setEditing] = useState(false)

  /** A key and its delegation end together, on the delegation's page. */
  async function revoke(): Promise<void> {
    const id = budget.limits.delegationId?.slice(2)
    const grant = id && (await rpc.delegations.get.query({ id }).catch(() => null))
    if (grant && grant.key === budget.key && !grant.revocation) router.push(`/delegations/${id}?revoke`)
    else await transact(({ revokePlan }) => revokePlan(budget))
  }

  return (
    <div className="flex gap-2">
      <AmountButton
        small
        disabled={budget.expired}
        ask={{
          title: 'Top up',
          description: 'How much more may this key spend?',
          onAmount: (amount) => transact(({ topUpPlan }) => topUpPlan(budget, amount)),
        }}
      >
        Top up
      </AmountButton>
      <Button small onClick={() => setEditing(true)}>
        Edit
      </Button>
      <Button small variant="danger" onClick={onRevoke ?? revoke}>
        Revoke
      </Button>
      {editing && (
        <Dialog
          title="Edit this budget"
          description="Raise or lower what the key may do."
          onClose={() => setEditing(false)}
        >
          <LimitsForm
            initial={{ ...budget.limits, name: budget.name }}
            onSubmit={(choice) => {
              setEditing(false)
              transact(({ editPlan }) => editPlan(budget, choice))
            }}
          />
        </Dialog>
      )}
    </div>
  )
}

/** One key: where its money stands, its limits, and what its owner can do about them. */
export function KeyBudget({ budget, onRevoke }: Props): ReactNode {
  const { key, name, spent, locked, free, revoked, limits } = budget
  return (
    <article aria-label={name ?? key} className="flex flex-col gap-3">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div className="flex min-w-0 flex-wrap items-center gap-x-2.5 gap-y-1">
          <h3 className="min-w-0 font-semibold">{name ?? 'Unnamed key'}</h3>
          <span className="text-muted">
            <Hash value={key} label="the key's address" />
          </span>
          <Standing budget={budget} />
        </div>
        {!revoked && <Actions budget={budget} onRevoke={onRevoke} />}
      </div>
      <Meter
        shares={[
          { label: 'Spent', amount: spent, fill: 'accent' },
          { label: 'Locked', amount: locked, fill: 'warn' },
          { label: revoked ? 'Unused' : 'Free', amount: free, fill: 'rest' },
        ]}
      />
      <dl className="flex flex-wrap gap-x-5 gap-y-1 text-muted text-xs">
        {Object.entries(limitFacts(limits)).map(([label, value]) => (
          <div key={label} className="flex gap-1">
            <dt>{label}:</dt>
            <dd>{value}</dd>
          </div>
        ))}
        {limits.delegationId && (
          <div className="flex gap-1">
            <dt>Delegation:</dt>
            <dd>
              <Link href={`/delegations/${limits.delegationId}`} prefetch={false} className="link font-mono">
                {shorten(limits.delegationId.slice(2))}
              </Link>
            </dd>
          </div>
        )}
      </dl>
    </article>
  )
}
