'use client'

import { type ComponentProps, type ReactNode, useState } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { AmountField, aboveZero, useAmount } from './amount-field.tsx'
import { Button } from './button.tsx'
import { Dialog } from './dialog.tsx'

interface Question {
  title: string
  description: string
  /** The most that makes sense, which is also what the field starts with. */
  most?: bigint
  onAmount(units: bigint): void
}

function AmountDialog({
  title,
  description,
  most,
  onAmount,
  onClose,
}: Question & { onClose(): void }): ReactNode {
  const amount = useAmount(most ? Amount.toDecimal(most) : '', (units) =>
    most !== undefined && units > most ? `There is only ${Amount.format(most)}.` : aboveZero(units),
  )
  return (
    <Dialog title={title} description={description} onClose={onClose}>
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault()
          if (amount.units === undefined) return
          onClose()
          onAmount(amount.units)
        }}
      >
        <AmountField label="Amount" amount={amount} />
        <Button type="submit" variant="primary" disabled={amount.units === undefined} className="self-end">
          Review
        </Button>
      </form>
    </Dialog>
  )
}

/** A button that asks for an amount of money. */
export function AmountButton({
  ask,
  ...props
}: { ask: Question } & ComponentProps<typeof Button>): ReactNode {
  const [open, setOpen] = useState(false)
  return (
    <>
      <Button {...props} onClick={() => setOpen(true)} />
      {open && <AmountDialog {...ask} onClose={() => setOpen(false)} />}
    </>
  )
}
