'use client'

import { useInfiniteQuery, useMutation } from '@tanstack/react-query'
import { Play } from 'lucide-react'
import Link from 'next/link'
import { useRouter } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import type { RunSummary } from '../../../server/agents/run-view.ts'
import { useTRPC } from '../../_trpc/browser.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Empty } from '../../_ui/empty.tsx'
import { TextArea } from '../../_ui/field.tsx'
import { Loaded, ShowMore } from '../../_ui/loaded.tsx'
import { type Column, Table } from '../../_ui/table.tsx'
import { Time } from '../../_ui/time.tsx'
import { RunBadge, triggers } from '../run-badge.tsx'
import type { AgentProps } from './agent-props.ts'

export function RunForm({ agent: { id, spec, budget } }: AgentProps): ReactNode {
  const router = useRouter()
  const [input, setInput] = useState(spec.sampleInput)
  const start = useMutation(
    useTRPC().runs.start.mutationOptions({ onSuccess: (run) => router.push(`/agents/runs/${run}`) }),
  )
  const blocker = !budget
    ? 'Give it a budget first.'
    : budget.revoked
      ? 'Its key is revoked.'
      : budget.expired
        ? 'Its budget has expired.'
        : undefined
  return (
    <Card title="Run it">
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault()
          start.mutate({ id, input })
        }}
      >
        <TextArea
          label="Input"
          spellCheck={false}
          className="font-mono sm:text-[13px]"
          value={input}
          error={start.error?.message}
          onChange={({ target }) => setInput(target.value)}
        />
        <div className="flex flex-wrap items-center gap-3">
          <Button
            type="submit"
            variant={blocker ? 'secondary' : 'primary'}
            disabled={!!blocker}
            busy={start.isPending || start.isSuccess}
          >
            <Play /> Run
          </Button>
          <p className="text-[13px] text-muted">
            {blocker ?? `It spends at most ${Amount.format(spec.runCap)}.`}
          </p>
        </div>
      </form>
    </Card>
  )
}

const columns: Column<RunSummary>[] = [
  {
    header: 'Started',
    cell: ({ id, createdAt }) => (
      <Link href={`/agents/runs/${id}`} prefetch={false} className="link">
        <Time value={createdAt} />
      </Link>
    ),
  },
  { header: 'How', wide: true, cell: ({ trigger }) => triggers[trigger] },
  { header: 'Status', cell: (run) => <RunBadge run={run} /> },
  { header: 'Spent', end: true, cell: ({ spent }) => Amount.format(spent) },
]

export function RunsCard({ agent: { id } }: AgentProps): ReactNode {
  const runs = useInfiniteQuery(
    useTRPC().runs.list.infiniteQueryOptions(
      { id },
      { getNextPageParam: ({ next }) => next, refetchInterval: 3000 },
    ),
  )
  return (
    <Card flush title="Runs">
      <Loaded query={runs}>
        {({ pages }) => (
          <Table
            label="Runs"
            columns={columns}
            rows={pages.flatMap((page) => page.runs)}
            rowKey={(run) => run.id}
            empty={<Empty title="It has not run yet">Each run shows its searches, calls and bill.</Empty>}
          />
        )}
      </Loaded>
      <ShowMore query={runs} />
    </Card>
  )
}
