'use client'

import { skipToken, useQuery } from '@tanstack/react-query'
import Link from 'next/link'
import { type ReactNode, useState } from 'react'
import type { Address } from 'viem'
import * as Amount from '../../sdk/protocol/Amount.ts'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import type { KeyBudget } from '../../server/budgets/keys.ts'
import { useSite } from '../_shell/site.tsx'
import { useTRPC } from '../_trpc/browser.tsx'
import { AmountField, type AmountInput, aboveZero, useAmount } from '../_ui/amount-field.tsx'
import { TextField } from '../_ui/field.tsx'
import { Loaded } from '../_ui/loaded.tsx'
import { Notice } from '../_ui/notice.tsx'
import { CapFields } from '../budgets/limits-form.tsx'

/** As a pairing link spells them. */
export type Suggestion = Partial<Record<'key' | 'budget' | 'dailyCap' | 'topPrice', string>>

export interface BudgetChoice {
  key: Address
  budget: bigint
  dailyCap: bigint
  maxPrice: bigint
  /** The key's budget as it stands, if it has one. */
  before: KeyBudget | null
}

interface BudgetInput {
  fields: ReactNode
  total: AmountInput
  /** Undefined until every field is good, and someone is signed in. */
  choice: BudgetChoice | undefined
}

export function useBudget(initial: Suggestion): BudgetInput {
  const { user } = useSite()
  const [text, setText] = useState(initial.key ?? '')
  const total = useAmount(initial.budget ?? '5', aboveZero)
  const dailyCap = useAmount(initial.dailyCap, aboveZero)
  const topPrice = useAmount(initial.topPrice, aboveZero)
  const key = Deployment.address.safeParse(text.trim()).data
  const known = useQuery(useTRPC().budgets.key.queryOptions(key && user ? { key } : skipToken))
  const [before, budget] = [known.data, total.units]
  const keyProblem = before?.revoked
    ? 'You revoked this key, which is final. Run "farebox connect" for a new one.'
    : text.trim() && !key
      ? 'A key is 0x and 40 hex digits.'
      : undefined
  const isGood =
    key && budget && before !== undefined && !keyProblem && !dailyCap.problem && !topPrice.problem

  const fields = (
    <>
      <TextField
        label="Agent's session key"
        hint={
          <>
            The link from{' '}
            <Link href="/connect" className="link">
              farebox connect
            </Link>{' '}
            fills this in. Use only a key that your own agent gave you.
          </>
        }
        error={keyProblem}
        placeholder="0x…"
        autoComplete="off"
        spellCheck={false}
        className="font-mono"
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <AmountField
        label="Budget"
        hint="Nodes enforce the scopes, and the chain only this. If the key is stolen, it is the most that you lose."
        amount={total}
      />
      <CapFields dailyCap={dailyCap} topPrice={topPrice} />
      {before && !before.revoked && (
        <Notice>
          This key already has a budget of {Amount.format(before.limits.budget)}
          {before.limits.delegationId && ', under another delegation'}. These limits take its place.
        </Notice>
      )}
      {known.error && <Loaded query={known}>{() => null}</Loaded>}
    </>
  )
  return {
    fields,
    total,
    choice: isGood
      ? { key, budget, dailyCap: dailyCap.units ?? budget, maxPrice: topPrice.units ?? budget, before }
      : undefined,
  }
}
