import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { requestContext } from '../../_trpc/server.ts'
import { Screen } from '../../_ui/screen.tsx'
import { SignedOut } from '../../_wallet/signed-out.tsx'
import { Wizard } from './wizard.tsx'

export const metadata: Metadata = { title: 'Host a service' }

export default async function HostPage(): Promise<ReactNode> {
  const { user } = await requestContext()
  return (
    <Screen
      title="Host a service"
      description="Choose what to sell and set a price. This marketplace runs the node."
    >
      {user ? (
        <Wizard />
      ) : (
        <SignedOut title="Sign in to host a service">Buyers pay the wallet that you sign in with.</SignedOut>
      )}
    </Screen>
  )
}
