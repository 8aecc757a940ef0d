import type { ReactNode } from 'react'
import type { Step } from './steps.ts'

/** What a person is about to do. They read it before their wallet opens. */
export interface Plan {
  title: string
  description: string
  facts: Record<string, ReactNode>
  warning?: string
  /** The USDC that the wallet must hold, which is checked before it is asked for anything. */
  needs?: bigint
  confirm: string
  steps: Step[]
  /** What is true once every step is done. Without it, the dialog closes by itself. */
  done?: string
}

/** After `pending`, a transaction was sent and may still land. */
export type Ending = 'done' | 'cancelled' | 'pending'

export type Transact = (plan: Plan | Promise<Plan>) => Promise<Ending>
