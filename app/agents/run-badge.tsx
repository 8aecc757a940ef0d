import type { ReactNode } from 'react'
import type { RunSummary } from '../../server/agents/run-view.ts'
import { Badge, type Tone } from '../_ui/badge.tsx'

const looks: Record<string, [string, Tone]> = {
  queued: ['Queued', 'neutral'],
  running: ['Running', 'accent'],
  waiting: ['Needs you', 'warn'],
  settling: ['Settling', 'accent'],
  succeeded: ['Finished', 'good'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'neutral'],
}

export const triggers = { page: 'By hand', schedule: 'On schedule', http: 'Over HTTP' }

export function RunBadge({ run }: { run: Pick<RunSummary, 'state' | 'outcome'> }): ReactNode {
  const [label, tone] = looks[(run.state === 'ended' && run.outcome) || run.state] ?? []
  return (
    <Badge dot tone={tone}>
      {label}
    </Badge>
  )
}
