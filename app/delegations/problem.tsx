import type { ReactNode } from 'react'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import { Notice } from '../_ui/notice.tsx'
import { explain } from '../_wallet/failure.ts'
import { FailureNotice } from '../_wallet/failure-notice.tsx'

/** An error's sentence, without the code that a refusal's message starts with. */
export function sentenceOf(error: unknown): string {
  return error instanceof Refusal ? error.detail : (error as Error).message
}

/** A value that was read from what a person typed, or why it could not be. */
export type Reading<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: string }

export function read<Value>(parse: () => Value): Reading<Value> {
  try {
    return { value: parse() }
  } catch (error) {
    return { problem: sentenceOf(error) }
  }
}

export function Problem({ error }: { error: Error | null }): ReactNode {
  if (!(error instanceof Refusal)) return error && <FailureNotice failure={explain(error)} />
  return (
    <Notice tone="bad">
      {error.detail} <code className="whitespace-nowrap text-xs">{error.refusal}</code>
    </Notice>
  )
}
