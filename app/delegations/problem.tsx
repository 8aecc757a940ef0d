import type { ReactNode } from 'react'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import { Notice } from '../_ui/notice.tsx'
import { Failure } from '../_wallet/failure.ts'
import { FailureNotice } from '../_wallet/failure-notice.tsx'

export function Problem({ error }: { error: Error | null }): ReactNode {
  if (!error) return null
  if (error instanceof Failure) return <FailureNotice failure={error} />
  if (!(error instanceof Refusal))
    return <FailureNotice failure={new Failure('That did not work', error.message.slice(0, 600))} />
  return (
    <Notice tone="bad">
      {error.detail} <code className="whitespace-nowrap text-xs">{error.refusal}</code>
    </Notice>
  )
}
