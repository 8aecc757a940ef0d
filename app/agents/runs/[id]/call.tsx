'use client'

import { useMutation, useQuery } from '@tanstack/react-query'
import Link from 'next/link'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../../../sdk/protocol/Amount.ts'
import type { StepView } from '../../../../server/agents/run-view.ts'
import type { CallData, CallDetail, Offer } from '../../../../server/agents/step-log.ts'
import { ToolResult } from '../../../_tools/tool-result.tsx'
import { rpc, useTRPC } from '../../../_trpc/browser.tsx'
import { Button } from '../../../_ui/button.tsx'
import { Notice } from '../../../_ui/notice.tsx'
import { JsonSnippet, Snippet } from '../../../_ui/snippet.tsx'

interface Props {
  runId: string
  step: StepView
  detail: CallDetail
}

export function ToolTitle({ name, offer }: { name: string; offer: Offer | undefined }): ReactNode {
  return (
    <>
      <code className="text-[13px]">{name.slice(0, 100)}</code>
      {offer && (
        <span className="font-normal text-muted">
          {' from '}
          <Link href={`/services/${offer.serviceId}`} prefetch={false} className="link">
            {offer.serviceName}
          </Link>
        </span>
      )}
    </>
  )
}

function Question({ runId: id, step: { key, cost }, detail }: Props): ReactNode {
  const decide = useMutation(useTRPC().runs.decide.mutationOptions())
  const isSent = decide.isPending || decide.isSuccess
  const buttons = (
    <>
      <Button
        small
        variant="primary"
        disabled={isSent}
        onClick={() => decide.mutate({ id, key, isApproved: true })}
      >
        Approve {Amount.format(cost)}
      </Button>
      <Button small disabled={isSent} onClick={() => decide.mutate({ id, key, isApproved: false })}>
        Decline
      </Button>
    </>
  )
  return (
    <Notice tone="warn" title="May it make this call?" action={buttons}>
      {decide.error?.message ?? `${detail.question} Nothing is paid unless you approve, within a day.`}
    </Notice>
  )
}

export function CallBody(props: Props): ReactNode {
  const { runId: id, step, detail } = props
  const { key, state } = step
  const [isWanted, setWanted] = useState(false)
  const whole = useQuery({
    queryKey: ['call', id, key, state],
    queryFn: async (): Promise<CallData> => JSON.parse(await rpc.runs.inFull.query({ id, key })),
    enabled: isWanted,
  })
  return (
    <>
      <details id={key} open={state === 'asking'} className="text-[13px]">
        <summary className="w-fit text-muted">Arguments</summary>
        <div className="mt-2">
          {whole.data ? (
            <JsonSnippet label="the arguments" value={whole.data.args} />
          ) : (
            <Snippet wrap label="the arguments">
              {detail.arguments}
            </Snippet>
          )}
        </div>
      </details>
      {whole.data?.result ? (
        <ToolResult result={whole.data.result} />
      ) : (
        detail.result !== undefined && (
          <Snippet wrap label="the result">
            {detail.result}
          </Snippet>
        )
      )}
      {detail.isCut && !whole.data && (
        <p className="flex items-center gap-2 text-muted text-xs">
          {whole.error?.message ?? 'Only part of this call is shown.'}
          <Button
            small
            busy={whole.isFetching}
            onClick={() => (isWanted ? whole.refetch() : setWanted(true))}
          >
            Show all
          </Button>
        </p>
      )}
      {detail.problem && (
        <p className={state === 'failed' ? 'text-[13px] text-bad' : 'text-[13px] text-warn'}>
          {detail.problem}
        </p>
      )}
      {state === 'asking' && <Question {...props} />}
    </>
  )
}
