import { Plus } from 'lucide-react'
import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { requestContext } from '../_trpc/server.ts'
import { ButtonLink } from '../_ui/button.tsx'
import { Screen } from '../_ui/screen.tsx'
import { SignedOut } from '../_wallet/signed-out.tsx'
import { Dashboard } from './dashboard.tsx'

export const metadata: Metadata = { title: 'Budgets' }

export default async function BudgetsPage(): Promise<ReactNode> {
  const { user } = await requestContext()
  return (
    <Screen
      title="Budgets"
      description="What each agent may spend, and what it has."
      action={
        <ButtonLink href="/connect" variant={user ? 'primary' : 'secondary'}>
          <Plus /> New budget
        </ButtonLink>
      }
    >
      {user ? (
        <Dashboard />
      ) : (
        <SignedOut title="Sign in to see your budgets">
          Budgets are kept in a smart account that only your wallet controls.
        </SignedOut>
      )}
    </Screen>
  )
}
