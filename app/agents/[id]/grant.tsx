'use client'

import { useMutation } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import type { AgentView } from '../../../server/agents/agent-view.ts'
import { useTRPC } from '../../_trpc/browser.tsx'
import { Button, ButtonLink } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Dialog } from '../../_ui/dialog.tsx'
import { Facts } from '../../_ui/facts.tsx'
import { plural } from '../../_ui/figures.ts'
import { Hash } from '../../_ui/hash.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { Time } from '../../_ui/time.tsx'
import { usePlans } from '../../_wallet/transaction.tsx'
import { KeyBudget } from '../../budgets/key-budget.tsx'
import { LimitsForm } from '../../budgets/limits-form.tsx'
import { ConfirmButton } from '../confirm-button.tsx'
import { FileButton } from '../file-button.tsx'
import type { AgentProps } from './agent-props.ts'

function composerLink({ id, key, bitcoinAddress, spec, budget }: AgentView): string {
  const query = new URLSearchParams({
    agent: bitcoinAddress,
    key,
    name: spec.name,
    budget: Amount.toDecimal(budget?.limits.budget ?? spec.budget),
    return: `/agents/${id}`,
  })
  const chosen = [...spec.tools, ...spec.steps.flatMap(({ tool }) => tool ?? [])]
  for (const service of new Set(chosen.map(({ serviceId }) => serviceId)))
    query.append('service', String(service))
  return `/delegations/new?${query}`
}

export function BudgetCard({ agent }: AgentProps): ReactNode {
  const { key, spec, budget } = agent
  const transact = usePlans(() => import('../../budgets/plans.tsx'))
  const [isChoosing, setChoosing] = useState(false)
  if (budget) {
    return (
      <Card
        title="Budget"
        description={
          budget.revoked
            ? 'Revoking is final. Duplicate the agent to get one with new keys.'
            : 'The chain enforces it, across all runs.'
        }
      >
        <KeyBudget budget={budget} />
      </Card>
    )
  }
  return (
    <Card
      title="Give it a budget"
      description="You approve it in your wallet. The agent gets a key that can spend this much and no more; this server never holds yours."
    >
      <div className="flex flex-wrap gap-2">
        <Button variant="primary" onClick={() => setChoosing(true)}>
          Grant {Amount.format(spec.budget)}
        </Button>
        <ButtonLink href={composerLink(agent)} prefetch={false}>
          Grant with a delegation
        </ButtonLink>
      </div>
      {isChoosing && (
        <Dialog
          title="Set its budget"
          description="You can raise, lower or revoke it at any time."
          onClose={() => setChoosing(false)}
        >
          <LimitsForm
            initial={{ name: spec.name, budget: spec.budget }}
            onSubmit={(choice) => {
              setChoosing(false)
              transact(({ grantPlan }) => grantPlan(key, choice))
            }}
          />
        </Dialog>
      )}
    </Card>
  )
}

export function DelegationCard({ agent, refresh }: AgentProps): ReactNode {
  const { id, delegation, bitcoinAddress, budget } = agent
  const set = useMutation(useTRPC().agents.setDelegation.mutationOptions({ onSuccess: refresh }))
  const isNamed = budget?.limits.delegationId !== undefined
  return (
    <Card
      title="Delegation"
      description={
        delegation
          ? 'It signs each call, and calls only what this allows.'
          : 'Optional. A Bitcoin signature that names the servers and tools that it may use.'
      }
    >
      <div className="flex flex-col gap-3">
        <Facts
          facts={{
            'Its address': <Hash value={bitcoinAddress} label="the agent's Bitcoin address" />,
            From: delegation && <Hash value={delegation.principal} label="the principal's address" />,
            Allows: delegation && plural(delegation.scopes.length, 'scope'),
            Ends: delegation && <Time value={delegation.expiresAt} />,
          }}
        />
        {isNamed && !delegation && (
          <Notice tone="warn">
            Its budget pays only under a delegation that is not kept here. Import its file.
          </Notice>
        )}
        {set.error && (
          <Notice tone="bad" title="Nothing was imported">
            {set.error.message}
          </Notice>
        )}
        <div className="flex flex-wrap gap-2">
          {delegation && !delegation.isImported ? (
            <ButtonLink small href={`/delegations/${delegation.id}`} prefetch={false}>
              View or revoke
            </ButtonLink>
          ) : (
            <>
              <ButtonLink small href={composerLink(agent)} prefetch={false}>
                Compose
              </ButtonLink>
              <FileButton small label="Import" onText={(file) => set.mutate({ id, file })} />
            </>
          )}
          {delegation?.isImported && (
            <ConfirmButton
              small
              title="Remove this delegation?"
              description={`That does not revoke it. ${isNamed ? "The agent can't pay without it." : 'The agent may then call whatever its budget covers.'}`}
              onConfirm={() => set.mutateAsync({ id, file: null })}
            >
              Remove
            </ConfirmButton>
          )}
        </div>
      </div>
    </Card>
  )
}
