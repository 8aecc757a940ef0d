'use client'

import { useMutation } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useTRPC } from '../../_trpc/browser.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Dialog } from '../../_ui/dialog.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { Snippet } from '../../_ui/snippet.tsx'
import { ConfirmButton } from '../confirm-button.tsx'
import type { AgentProps } from './agent-props.ts'

export function TokenCard({
  agent: { id, hasToken },
  refresh,
  origin,
}: AgentProps & { origin: string }): ReactNode {
  const set = useMutation(useTRPC().agents.setToken.mutationOptions({ onSuccess: refresh, gcTime: 0 }))
  const url = `${origin}/api/agents/${id}/runs?wait=60`
  return (
    <Card
      title="Over HTTP"
      description={
        hasToken
          ? 'Its token starts runs, and reads those that it started.'
          : 'Start runs from a script, with a token.'
      }
    >
      <div className="flex flex-col items-start gap-3">
        {hasToken ? (
          <ConfirmButton
            small
            title="Revoke the token?"
            description="It stops working at once. You can then make another."
            onConfirm={() => set.mutateAsync({ id, isOn: false })}
          >
            Revoke the token
          </ConfirmButton>
        ) : (
          <Button small busy={set.isPending} onClick={() => set.mutate({ id, isOn: true })}>
            Make a token
          </Button>
        )}
        {set.error && <Notice tone="bad">{set.error.message}</Notice>}
      </div>
      {set.data && (
        <Dialog
          title="Copy the token now"
          description="It is not shown again. Whoever has it can start runs, which spend from the agent's budget."
          onClose={set.reset}
        >
          <Snippet wrap label="the token">
            {set.data}
          </Snippet>
          <Snippet wrap label="the command">
            {`curl '${url}' \\\n  -H 'Authorization: Bearer ${set.data}' \\\n  -d '{"input": "hello"}'`}
          </Snippet>
        </Dialog>
      )}
    </Card>
  )
}
