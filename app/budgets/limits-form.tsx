'use client'

import { type ReactNode, useState } from 'react'
import type * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { ServicePicker } from '../_catalogue/service-picker.tsx'
import { AmountField, type AmountInput, aboveZero, useAmount } from '../_ui/amount-field.tsx'
import { Button } from '../_ui/button.tsx'
import { Checkbox, SelectField, TextField } from '../_ui/field.tsx'

const lifetimes = { 'In 1 day': 1, 'In 7 days': 7, 'In 30 days': 30, 'In 90 days': 90, Never: Infinity }
const unchanged = 'As before'
export const mostServices = 64

export interface Choice {
  name: string
  /** `expiresAt` may be Infinity. */
  limits: Budgets.Limits
}

interface Props {
  initial: Partial<Budgets.Limits> & { name?: string }
  onSubmit(choice: Choice): void
  /** Takes the place of the submit button. */
  blocker?: ReactNode
}

export function CapFields({ dailyCap, topPrice }: Record<'dailyCap' | 'topPrice', AmountInput>): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-4">
      <AmountField label="Daily cap" hint="Optional. By UTC day." amount={dailyCap} />
      <AmountField label="Top price" hint="Optional. For one call." amount={topPrice} />
    </div>
  )
}

/** A key's name and limits. A cap that is left blank is the whole budget. */
export function LimitsForm({ initial, onSubmit, blocker }: Props): ReactNode {
  const text = (units: bigint | undefined): string =>
    units === undefined || units === initial.budget ? '' : Amount.toDecimal(units)
  const [name, setName] = useState(initial.name ?? '')
  const budget = useAmount(Amount.toDecimal(initial.budget ?? 5_000_000n), aboveZero)
  const dailyCap = useAmount(text(initial.dailyCap), aboveZero)
  const topPrice = useAmount(text(initial.maxPrice), aboveZero)
  const [lifetime, setLifetime] = useState(initial.expiresAt ? unchanged : 'In 30 days')
  const [services, setServices] = useState(initial.services?.length ? initial.services : undefined)
  const isPickBad = services && (services.length === 0 || services.length > mostServices)
  const total = dailyCap.problem || topPrice.problem || isPickBad ? undefined : budget.units

  function limits(total: bigint): Budgets.Limits {
    const days = lifetimes[lifetime as keyof typeof lifetimes]
    const expiresAt =
      lifetime === unchanged ? initial.expiresAt : Math.floor(Date.now() / 1000) + days * 86_400
    return {
      budget: total,
      dailyCap: dailyCap.units ?? total,
      maxPrice: topPrice.units ?? total,
      expiresAt: expiresAt ?? Infinity,
      services: services ?? [],
      delegationId: initial.delegationId,
    }
  }

  return (
    <form
      className="flex flex-col gap-4"
      onSubmit={(event) => {
        event.preventDefault()
        if (total !== undefined && !blocker) onSubmit({ name, limits: limits(total) })
      }}
    >
      <TextField
        label="Name"
        hint="Only you see it."
        placeholder="Claude on my laptop"
        maxLength={60}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <AmountField
        label="Budget"
        hint="All that it can ever spend. If its key is stolen, this is the most that you lose."
        amount={budget}
      />
      <CapFields dailyCap={dailyCap} topPrice={topPrice} />
      <SelectField label="Expires" value={lifetime} onChange={(event) => setLifetime(event.target.value)}>
        {[...(initial.expiresAt ? [unchanged] : []), ...Object.keys(lifetimes)].map((title) => (
          <option key={title}>{title}</option>
        ))}
      </SelectField>
      <Checkbox
        label="Only certain services"
        hint={isPickBad && `Choose from 1 to ${mostServices}.`}
        checked={services !== undefined}
        onChange={(event) => setServices(event.target.checked ? [] : undefined)}
      />
      {services && <ServicePicker chosen={services} onChange={setServices} />}
      {blocker ?? (
        <Button type="submit" variant="primary" disabled={total === undefined}>
          Review
        </Button>
      )}
    </form>
  )
}
