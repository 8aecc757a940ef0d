import { Plus } from 'lucide-react'
import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { ButtonLink } from '../_ui/button.tsx'
import { Screen } from '../_ui/screen.tsx'
import { GrantList } from './grant-list.tsx'
import { ImportButton } from './import-button.tsx'

export const metadata: Metadata = { title: 'Delegations' }

export default function DelegationsPage(): ReactNode {
  return (
    <Screen
      title="Delegations"
      description="One grant says what an agent may call and what it may spend. One Revoke ends both."
      action={
        <>
          <ImportButton />
          <ButtonLink href="/delegations/new" variant="primary">
            <Plus /> New delegation
          </ButtonLink>
        </>
      }
    >
      <GrantList />
    </Screen>
  )
}
