import { useMutation, useQueryClient } from '@tanstack/react-query'
import { Circle, CircleCheck, LoaderCircle } from 'lucide-react'
import { useRouter } from 'next/navigation'
import { type ReactNode, use, useEffect, useRef, useState } from 'react'
import { useSite } from '../_shell/site.tsx'
import { Button } from '../_ui/button.tsx'
import { Facts } from '../_ui/facts.tsx'
import { Hash } from '../_ui/hash.tsx'
import { Modal } from '../_ui/modal.tsx'
import { Notice } from '../_ui/notice.tsx'
import type { Failure } from './failure.ts'
import { FailureNotice } from './failure-notice.tsx'
import type { Ending, Plan } from './plan.ts'
import { type Progress, runPlan } from './run-plan.ts'

function Steps({ plan, progress, running }: { plan: Plan; progress: Progress; running: boolean }): ReactNode {
  return (
    <ol aria-label="Steps" aria-live="polite" className="flex flex-col gap-2 rounded-lg bg-sunken p-3">
      {plan.steps.map(({ label }, index) => {
        const isCurrent = index === progress.done
        return (
          <li key={label} className="flex gap-2.5 [&>svg]:mt-0.5 [&>svg]:size-4 [&>svg]:shrink-0">
            {index < progress.done ? (
              <CircleCheck role="img" aria-label="Done" className="text-good" />
            ) : isCurrent && running ? (
              <LoaderCircle className="text-accent motion-safe:animate-spin" />
            ) : (
              <Circle className="text-edge" />
            )}
            <span>
              {label}
              {isCurrent && (progress.sent || running) && (
                <span className="block text-muted text-xs">
                  {progress.sent ? (
                    <>
                      Pending on the chain: <Hash value={progress.sent} label="the transaction's hash" />
                    </>
                  ) : (
                    'Approve it if your wallet asks.'
                  )}
                </span>
              )}
            </span>
          </li>
        )
      })}
    </ol>
  )
}

export function TransactionDialog({
  coming,
  onClose,
}: {
  coming: Promise<Plan>
  onClose(ending: Ending): void
}): ReactNode {
  const plan = use(coming)
  const site = useSite()
  const router = useRouter()
  const queries = useQueryClient()
  const [progress, setProgress] = useState<Progress>({ done: 0 })
  const run = useMutation<void, Failure>({
    mutationFn: () => runPlan(site, plan, progress.done, setProgress),
    async onSettled(_, error) {
      router.refresh()
      await queries.invalidateQueries()
      if (!error && !plan.done) onClose('done')
    },
  })
  const failure = run.error
  const isOver = run.isSuccess || failure?.remedy === 'wait'
  const close = (): void => onClose(run.isSuccess ? 'done' : isOver ? 'pending' : 'cancelled')

  // The button is disabled while the steps run, which loses the keyboard's place.
  const button = useRef<HTMLButtonElement>(null)
  useEffect(() => {
    if (run.isSuccess || run.isError) button.current?.focus()
  }, [run.isSuccess, run.isError])

  return (
    <Modal title={plan.title} description={plan.description} onClose={run.isPending ? undefined : close}>
      <Facts facts={plan.facts} />
      {plan.warning && !run.isSuccess && <Notice tone="warn">{plan.warning}</Notice>}
      <Steps plan={plan} progress={progress} running={run.isPending} />
      {failure && <FailureNotice failure={failure} />}
      {run.isSuccess && plan.done && <Notice tone="good">{plan.done}</Notice>}
      <div className="flex justify-end gap-2">
        {!isOver && (
          <Button disabled={run.isPending} onClick={close}>
            Cancel
          </Button>
        )}
        <Button
          ref={button}
          variant="primary"
          busy={run.isPending}
          onClick={isOver ? close : () => run.mutate()}
        >
          {run.isSuccess ? 'Done' : isOver ? 'Close' : run.isError ? 'Try again' : plan.confirm}
        </Button>
      </div>
    </Modal>
  )
}
