import type { ReactNode } from 'react'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import { Notice } from '../_ui/notice.tsx'
import { explain } from '../_wallet/failure.ts'
import { FailureNotice } from '../_wallet/failure-notice.tsx'

export function Problem({ error }: { error: Error | null }): ReactNode {
  if (!(error instanceof Refusal)) return error && <FailureNotice failure={explain(error)} />
  return (
    <Notice tone="bad">
      {error.detail} <code className="whitespace-nowrap text-xs">{error.refusal}</code>
    </Notice>
  )
}
