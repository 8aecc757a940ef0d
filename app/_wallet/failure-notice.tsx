'use client'

import { useMutation, useQueryClient } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useSite } from '../_shell/site.tsx'
import { Button } from '../_ui/button.tsx'
import { Notice } from '../_ui/notice.tsx'
import type { Failure } from './failure.ts'

export function FaucetButton(): ReactNode {
  const queries = useQueryClient()
  const site = useSite()
  const faucet = useMutation({
    mutationFn: async () => site.user && (await import('./faucet.ts')).drawTestMoney(site, site.user),
    onSuccess: () => queries.invalidateQueries(),
  })
  return (
    <div className="flex flex-wrap items-center gap-2">
      <Button small busy={faucet.isPending} onClick={() => faucet.mutate()}>
        Get test money
      </Button>
      <span role="status" className="text-[13px]">
        {faucet.error?.message ?? (faucet.isSuccess && 'It is in your wallet.')}
      </span>
    </div>
  )
}

export function FailureNotice({ failure }: { failure: Failure }): ReactNode {
  const { local } = useSite()
  return (
    <Notice tone="bad" title={failure.title} action={local && failure.remedy === 'funds' && <FaucetButton />}>
      {failure.message}
    </Notice>
  )
}
