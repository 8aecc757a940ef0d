import { useMutation, useQueryClient } from '@tanstack/react-query'
import { Server } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Activity } from '../../server/hosting/dashboard/activity.ts'
import type { Overview } from '../../server/hosting/dashboard/overview.ts'
import { rpc } from '../_trpc/browser.tsx'
import { Badge, type Tone } from '../_ui/badge.tsx'
import { Button, ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { TextField } from '../_ui/field.tsx'
import { Notice } from '../_ui/notice.tsx'
import { usePlans } from '../_wallet/transaction.tsx'
import { FormButton } from './form-button.tsx'

interface RowProps {
  name: string
  state: [Tone, string]
  problem: string | null | undefined
  children: ReactNode
}

function NodeRow({ name, state: [tone, state], problem, children }: RowProps): ReactNode {
  return (
    <li className="flex flex-col gap-3 p-4 sm:px-5">
      <div className="flex flex-wrap items-center gap-2">
        <h3 className="wrap-anywhere font-medium">{name}</h3>
        <Badge dot tone={tone}>
          {state}
        </Badge>
        <span className="flex grow flex-wrap justify-end gap-2">{children}</span>
      </div>
      {problem && <Notice tone="warn">{problem}</Notice>}
    </li>
  )
}

function hostedState(hosted: NonNullable<Overview['hosted']>, isAnswering: boolean): RowProps['state'] {
  if (hosted.goal === 'deleted') return ['warn', 'Being deleted']
  if (hosted.goal === 'stopped') return hosted.settled ? ['neutral', 'Stopped'] : ['warn', 'Settling']
  if (hosted.services.every(({ serviceId }) => serviceId === null)) return ['neutral', 'Nothing listed']
  return isAnswering ? ['good', 'Running'] : ['bad', 'Not answering']
}

export function Nodes({
  overview,
  activity,
}: {
  overview: Overview
  activity: Activity | undefined
}): ReactNode {
  const { hosted, operator } = overview
  const [queries, transact] = [useQueryClient(), usePlans(() => import('./plans.tsx'))]
  const change = useMutation({
    mutationFn: (act: () => Promise<void>) => act(),
    onSuccess: () => queries.invalidateQueries(),
  })
  const own = activity?.nodes.filter(({ isHosted }) => !isHosted) ?? []
  const isAnswering = !activity?.nodes.some(({ isHosted, problem }) => isHosted && problem)
  const hasListing = hosted?.services.some(({ serviceId }) => serviceId !== null)
  const connect = (
    <FormButton
      title="Connect a node"
      description="Its token lets this marketplace read the node's figures and audit trail, and ask it to settle. It is kept encrypted, and can move no money to anyone else."
      confirm="Connect"
      save={(field) => rpc.operate.connect.mutate({ url: field('url'), token: field('token') })}
    >
      <TextField
        label="Node URL"
        name="url"
        required
        defaultValue={hosted ? '' : operator?.services.findLast(({ active }) => active)?.endpoint}
        hint="The endpoint of any service on it will do."
      />
      <TextField
        label="Token"
        name="token"
        type="password"
        autoComplete="off"
        required
        hint="It is in the file named token, in the node's data folder."
      />
    </FormButton>
  )
  return (
    <Card title="Nodes" action={connect} flush>
      {!hosted && own.length === 0 && (
        <Empty icon={Server} title="No node is connected">
          Only your node knows what is unsettled, which calls failed and how long they took.
        </Empty>
      )}
      <ul className="divide-y empty:hidden">
        {hosted && (
          <NodeRow name="Hosted node" state={hostedState(hosted, isAnswering)} problem={hosted.problem}>
            {hasListing && !hosted.settled && hosted.hotKey !== operator?.hotKey && (
              <Button small onClick={() => transact(({ restoreKeyPlan }) => restoreKeyPlan(hosted.hotKey))}>
                Restore its key
              </Button>
            )}
            {hosted.goal === 'stopped' && (
              <Button
                small
                onClick={() => change.mutate(() => rpc.hosting.setRunning.mutate({ isRunning: true }))}
              >
                Start again
              </Button>
            )}
            {hasListing && hosted.goal !== 'deleted' && (
              <ButtonLink small href="/operate/move">
                Move to my machine
              </ButtonLink>
            )}
          </NodeRow>
        )}
        {own.map(({ url, problem }) => (
          <NodeRow
            key={url}
            name={url.replace(/^https?:\/\//, '')}
            state={problem ? ['bad', 'Not answering'] : ['good', 'Running']}
            problem={problem && `It could not be read: ${problem}.`}
          >
            <Button small onClick={() => change.mutate(() => rpc.operate.disconnect.mutate({ url }))}>
              Disconnect
            </Button>
          </NodeRow>
        ))}
      </ul>
      {change.error && (
        <div className="p-3">
          <Notice tone="bad">{change.error.message}</Notice>
        </div>
      )}
    </Card>
  )
}
