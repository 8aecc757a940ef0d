import { useMutation, useQueryClient } from '@tanstack/react-query'
import { useRouter } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import { Badge } from '../../../_ui/badge.tsx'
import { Button } from '../../../_ui/button.tsx'
import { plural } from '../../../_ui/figures.ts'
import { Hash } from '../../../_ui/hash.tsx'
import { Meter } from '../../../_ui/meter.tsx'
import type { Failure } from '../../../_wallet/failure.ts'
import { FailureNotice } from '../../../_wallet/failure-notice.tsx'
import type { Tab, Till } from './till.ts'

function MoneyFlow({ tab: { state, deposit, total, spent = 0n, split } }: { tab: Tab }): ReactNode {
  if (split) {
    return (
      <Meter
        shares={[
          { label: 'Operator', amount: split.operatorShare, fill: 'accent' },
          { label: 'Delegators', amount: split.delegatorShare, fill: 'good' },
          { label: 'Marketplace', amount: split.protocolFee, fill: 'warn' },
          { label: 'Back to you', amount: split.refund, fill: 'rest' },
        ]}
      />
    )
  }
  const isOver = state === 'settled' || state === 'reclaimed'
  const paid = isOver ? spent : total
  return (
    <Meter
      shares={[
        { label: isOver ? 'Paid' : 'Spent so far', amount: paid, fill: 'accent' },
        { label: isOver ? 'Back to you' : 'Still yours', amount: deposit - paid, fill: 'rest' },
      ]}
    />
  )
}

export function SessionPanel({ tab, till }: { tab: Tab; till(): Promise<Till> }): ReactNode {
  const { id, state, total, price, score, spent, txHash, split } = tab
  const router = useRouter()
  const queries = useQueryClient()
  const [opinion, setOpinion] = useState(100)
  const action = useMutation<unknown, Failure, (till: Till) => Promise<void>>({
    mutationFn: async (act) => act(await till()),
    onSettled() {
      router.refresh()
      return queries.invalidateQueries()
    },
  })
  const isOpen = state === 'open' || state === 'closing'
  return (
    <section aria-label="Your session" className="flex flex-col gap-3 border-t border-dashed p-4 sm:px-5">
      <div className="flex min-h-8 flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
          <h3 className="font-semibold">Session {id}</h3>
          <Badge tone={isOpen ? 'accent' : 'good'}>
            {isOpen ? 'Open' : state === 'settled' ? 'Settled' : 'Reclaimed'}
          </Badge>
          <span className="text-[13px] text-muted">{plural(total / price, 'paid call')}</span>
          {split && txHash && <Hash value={txHash} label="the settlement's hash" />}
        </div>
        {isOpen && (
          <Button small busy={action.isPending} onClick={() => action.mutate((till) => till.settle(id))}>
            Settle and get the rest back
          </Button>
        )}
        {score !== undefined && <p className="text-[13px] text-muted">You rated it {score} out of 100.</p>}
        {score === undefined && !!spent && (
          <div className="flex items-center gap-2.5 text-[13px]">
            <label className="flex items-center gap-2.5">
              Your rating
              <input
                type="range"
                min={0}
                max={100}
                step={5}
                value={opinion}
                onChange={(event) => setOpinion(event.target.valueAsNumber)}
                className="h-6 w-28 accent-accent"
              />
            </label>
            <Button
              small
              busy={action.isPending}
              className="min-w-20"
              onClick={() => action.mutate((till) => till.rate(id, opinion))}
            >
              Rate {opinion}
            </Button>
          </div>
        )}
      </div>
      <MoneyFlow tab={tab} />
      {action.error && <FailureNotice failure={action.error} />}
    </section>
  )
}
