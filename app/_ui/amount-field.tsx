'use client'

import { clsx } from 'clsx'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { Field, type Labelled } from './field.tsx'

export interface AmountInput {
  text: string
  setText(text: string): void
  /** Undefined while the text is empty or not an amount. */
  units: bigint | undefined
  problem: string | undefined
}

/**
 * The state of one `AmountField`. `check` names what is wrong with an amount that is well formed.
 *
 * @example
 * const deposit = useAmount('5', (units) => (units > balance ? 'That is more than you hold.' : undefined))
 */
export function useAmount(initial = '', check?: (units: bigint) => string | undefined): AmountInput {
  const [text, setText] = useState(initial)
  if (!text.trim()) return { text, setText, units: undefined, problem: undefined }
  try {
    const units = Amount.parse(text)
    const problem = check?.(units)
    return { text, setText, units: problem ? undefined : units, problem }
  } catch (error) {
    if (!(error instanceof Amount.InvalidAmountError)) throw error
    return { text, setText, units: undefined, problem: error.message }
  }
}

export function aboveZero(units: bigint): string | undefined {
  return units === 0n ? 'Enter more than zero.' : undefined
}

export function AmountField({
  label,
  hint,
  amount,
}: Omit<Labelled, 'error'> & { amount: AmountInput }): ReactNode {
  return (
    <Field label={label} hint={hint} error={amount.problem}>
      {(control) => (
        <div className="relative">
          <span aria-hidden className="pointer-events-none absolute top-2 left-3 text-muted">
            $
          </span>
          <input
            {...control}
            inputMode="decimal"
            autoComplete="off"
            value={amount.text}
            onChange={(event) => amount.setText(event.target.value)}
            className={clsx(control.className, 'h-9 pl-6')}
          />
        </div>
      )}
    </Field>
  )
}
