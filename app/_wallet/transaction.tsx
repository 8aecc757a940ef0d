'use client'

import dynamic from 'next/dynamic'
import { createContext, type ReactNode, use, useState } from 'react'
import { Scrim } from '../_ui/dialog.tsx'
import type { Ending, Plan, Transact } from './plan.ts'

interface Pending {
  id: string
  plan: Promise<Plan>
  finish(ending: Ending): void
}

const TransactionContext = createContext<Transact | undefined>(undefined)

const TransactionDialog = dynamic(async () => (await import('./transaction-dialog.tsx')).TransactionDialog, {
  ssr: false,
  loading: Scrim,
})

/** The dialog lives above the page, so it outlasts the row or form that its transaction removes. */
export function TransactionProvider({ children }: { children: ReactNode }): ReactNode {
  const [queue, setQueue] = useState<Pending[]>([])
  const [pending] = queue

  function transact(given: Plan | Promise<Plan>): Promise<Ending> {
    const [id, plan] = [crypto.randomUUID(), Promise.resolve(given)]
    return new Promise<Ending>((finish) => setQueue((all) => [...all, { id, plan, finish }])).finally(() =>
      setQueue((all) => all.filter((each) => each.id !== id)),
    )
  }

  return (
    <TransactionContext value={transact}>
      {children}
      {pending && <TransactionDialog key={pending.id} coming={pending.plan} onClose={pending.finish} />}
    </TransactionContext>
  )
}

/** Shows a plan and runs it when the person agrees. Resolves when the dialog closes. */
export function useTransaction(): Transact {
  const transact = use(TransactionContext)
  if (!transact) throw new Error('useTransaction needs a TransactionProvider above it.')
  return transact
}

/**
 * As `useTransaction`, for a module of plans. They hold chain code, which a page can do without until then.
 *
 * @example
 * const transact = usePlans(() => import('./plans.tsx'))
 * transact(({ claimPlan }) => claimPlan(position))
 */
export function usePlans<Plans>(
  load: () => Promise<Plans>,
): (choose: (plans: Plans) => Plan) => Promise<Ending> {
  const transact = useTransaction()
  return (choose) => transact(load().then(choose))
}
