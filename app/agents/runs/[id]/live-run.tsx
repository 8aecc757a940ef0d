'use client'

import { useMutation } from '@tanstack/react-query'
import { useSubscription } from '@trpc/tanstack-react-query'
import { useRouter } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../../../sdk/protocol/Amount.ts'
import type { RunUpdate } from '../../../../server/agents/run-view.ts'
import { type Outputs, useTRPC } from '../../../_trpc/browser.tsx'
import { Button, ButtonLink } from '../../../_ui/button.tsx'
import { Card } from '../../../_ui/card.tsx'
import { milliseconds } from '../../../_ui/figures.ts'
import { Loaded } from '../../../_ui/loaded.tsx'
import { Notice } from '../../../_ui/notice.tsx'
import { Screen } from '../../../_ui/screen.tsx'
import { Snippet } from '../../../_ui/snippet.tsx'
import { Stat, Stats } from '../../../_ui/stats.tsx'
import { Time } from '../../../_ui/time.tsx'
import { RunBadge, triggers } from '../../run-badge.tsx'
import { Bill } from './bill.tsx'
import { Timeline } from './timeline.tsx'

type Heading = Outputs['runs']['get']

function merge(before: RunUpdate | undefined, update: RunUpdate): RunUpdate {
  const steps = new Map([...(before?.steps ?? []), ...update.steps].map((step) => [step.key, step]))
  return { ...update, steps: [...steps.values()].sort((a, b) => a.position - b.position) }
}

function Outcome({ run: { outcome, answer = '', spent } }: { run: RunUpdate }): ReactNode {
  if (outcome === 'cancelled')
    return <Notice title="You cancelled this run">Its calls cost {Amount.format(spent)}.</Notice>
  if (outcome === 'failed') {
    return (
      <Notice tone="bad" title="The run failed">
        <p>{answer}</p>
        {spent > 0n && <p>Its calls cost {Amount.format(spent)}.</p>}
      </Notice>
    )
  }
  return (
    outcome && (
      <Card title="Answer">
        <Snippet wrap label="the answer">
          {answer}
        </Snippet>
      </Card>
    )
  )
}

function Progress({ run, heading }: { run: RunUpdate; heading: Heading }): ReactNode {
  const { trigger, createdAt, endedAt, spent, steps } = run
  const asking = steps.find(({ state }) => state === 'asking')
  return (
    <>
      <Stats>
        <Stat label="Status" note={triggers[trigger]}>
          <span role="status" className="flex h-7 items-center">
            <RunBadge run={run} />
          </span>
        </Stat>
        <Stat label="Spent" note={`of at most ${Amount.format(heading.runCap)}`}>
          {Amount.format(spent)}
        </Stat>
        <Stat label="Steps" note={`of at most ${heading.stepCap}`}>
          {steps.filter(({ detail }) => detail.kind !== 'model').length}
        </Stat>
        <Stat
          label="Started"
          note={endedAt && `took ${milliseconds(endedAt.getTime() - createdAt.getTime())}`}
        >
          <Time value={createdAt} />
        </Stat>
      </Stats>
      {asking && (
        <Notice tone="warn" title="It is waiting for you">
          <a href={`#${asking.key}`} className="link">
            Approve or decline its call
          </a>
          , for {Amount.format(asking.cost)}.
        </Notice>
      )}
      <Outcome run={run} />
      <Timeline run={run} input={heading.input} />
      {run.bill && <Bill lines={run.bill} />}
    </>
  )
}

export function LiveRun({ id, heading }: { id: string; heading: Heading }): ReactNode {
  const [trpc, router] = [useTRPC(), useRouter()]
  const [run, setRun] = useState<RunUpdate>()
  const watch = useSubscription(
    trpc.runs.watch.subscriptionOptions(
      { id },
      { onData: (update) => setRun((before) => merge(before, update)) },
    ),
  )
  const cancel = useMutation(trpc.runs.cancel.mutationOptions())
  const again = useMutation(
    trpc.runs.start.mutationOptions({ onSuccess: (next) => router.push(`/agents/runs/${next}`) }),
  )
  const failure = cancel.error ?? again.error
  return (
    <Screen
      title={heading.name}
      description="A run, step by step. It carries on if you leave this page."
      action={
        <>
          <ButtonLink href={`/agents/${heading.agentId}`} prefetch={false}>
            The agent
          </ButtonLink>
          {run?.outcome && (
            <Button
              busy={again.isPending || again.isSuccess}
              onClick={() => again.mutate({ id: heading.agentId, input: heading.input })}
            >
              Run again
            </Button>
          )}
          {run && !run.outcome && (
            <Button
              variant="danger"
              busy={cancel.isPending || run.cancelled}
              onClick={() => cancel.mutate({ id })}
            >
              Cancel the run
            </Button>
          )}
        </>
      }
    >
      {failure && <Notice tone="bad">{failure.message}</Notice>}
      {run && run.state !== 'ended' && watch.error && (
        <Notice
          tone="warn"
          title="This page has lost touch with the run"
          action={
            <Button small onClick={watch.reset}>
              Reconnect
            </Button>
          }
        >
          The run itself carries on.
        </Notice>
      )}
      <Loaded query={{ data: run, error: watch.error, refetch: watch.reset }}>
        {(run) => <Progress run={run} heading={heading} />}
      </Loaded>
    </Screen>
  )
}
