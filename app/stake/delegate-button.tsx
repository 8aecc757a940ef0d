'use client'

import type { ReactNode } from 'react'
import type { Address } from 'viem'
import { useSite } from '../_shell/site.tsx'
import { AmountButton } from '../_ui/amount-button.tsx'
import { SignInButton } from '../_wallet/sign-in-button.tsx'
import { usePlans } from '../_wallet/transaction.tsx'

export function DelegateButton({ address, name }: { address: Address; name: string | null }): ReactNode {
  const { user } = useSite()
  const transact = usePlans(() => import('./plans.tsx'))
  if (!user) {
    return (
      <SignInButton small variant="secondary">
        Delegate
      </SignInButton>
    )
  }
  const onAmount = (amount: bigint): unknown =>
    transact(({ delegatePlan }) => delegatePlan(address, name, amount))
  return (
    <AmountButton
      small
      ask={{ title: 'Delegate', description: 'How much will you stake with this operator?', onAmount }}
    >
      Delegate
    </AmountButton>
  )
}
