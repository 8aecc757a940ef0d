'use client'

import { useMutation, useQuery } from '@tanstack/react-query'
import { useRouter } from 'next/navigation'
import type { ReactNode } from 'react'
import type { AgentView } from '../../../server/agents/agent-view.ts'
import { rpc, useTRPC } from '../../_trpc/browser.tsx'
import { Button, ButtonLink } from '../../_ui/button.tsx'
import { download } from '../../_ui/download.ts'
import { plural } from '../../_ui/figures.ts'
import { Notice } from '../../_ui/notice.tsx'
import { Screen } from '../../_ui/screen.tsx'
import { ConfirmButton } from '../confirm-button.tsx'
import { BudgetCard, DelegationCard } from './grant.tsx'
import { PlanCard } from './plan-card.tsx'
import { RunForm, RunsCard } from './runs.tsx'
import { ScheduleCard } from './schedule-card.tsx'
import { TokenCard } from './token-card.tsx'

export function Overview({ initial, origin }: { initial: AgentView; origin: string }): ReactNode {
  const { id } = initial
  const [trpc, router] = [useTRPC(), useRouter()]
  const { data: agent, refetch } = useQuery(trpc.agents.get.queryOptions({ id }, { initialData: initial }))
  const duplicate = useMutation(
    trpc.agents.duplicate.mutationOptions({ onSuccess: (copy) => router.push(`/agents/${copy}`) }),
  )
  const { spec, budget } = agent
  const props = { agent, refresh: refetch }

  async function save(): Promise<void> {
    const { toFile } = await import('../../../server/agents/spec.ts')
    download(`${spec.name}.agent.json`, 'application/json', toFile(spec))
  }

  async function remove(): Promise<void> {
    await rpc.agents.delete.mutate({ id })
    router.replace('/agents')
  }

  return (
    <Screen
      title={spec.name}
      description={
        spec.planner === 'model'
          ? 'A model plans its runs.'
          : `A pipeline of ${plural(spec.steps.length, 'step')}, with no model.`
      }
      action={
        <>
          <ButtonLink small href={`/agents/${id}/edit`} prefetch={false}>
            Edit
          </ButtonLink>
          <Button small busy={duplicate.isPending} onClick={() => duplicate.mutate({ id })}>
            Duplicate
          </Button>
          <Button small onClick={save}>
            Export
          </Button>
          <ConfirmButton
            small
            title="Delete this agent?"
            description="Its runs and its keys go with it. What it has not spent stays in your smart account, which you can withdraw from on the Budgets page."
            onConfirm={remove}
          >
            Delete
          </ConfirmButton>
        </>
      }
    >
      {duplicate.error && <Notice tone="bad">{duplicate.error.message}</Notice>}
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[1fr_21rem]">
        <div className="flex min-w-0 flex-col gap-4">
          {!budget && <BudgetCard {...props} />}
          <RunForm key={spec.sampleInput} {...props} />
          <RunsCard {...props} />
          {budget && <BudgetCard {...props} />}
        </div>
        <div className="flex min-w-0 flex-col gap-4">
          <PlanCard spec={spec} />
          <DelegationCard {...props} />
          <ScheduleCard {...props} />
          <TokenCard {...props} origin={origin} />
        </div>
      </div>
    </Screen>
  )
}
