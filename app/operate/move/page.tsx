import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import { requestContext } from '../../_trpc/server.ts'
import { Screen } from '../../_ui/screen.tsx'
import { SignedOut } from '../../_wallet/signed-out.tsx'
import { Move } from './move.tsx'

export const metadata: Metadata = { title: 'Move to your own machine' }

export default async function MovePage(): Promise<ReactNode> {
  const { user } = await requestContext()
  return (
    <Screen
      title="Move to your own machine"
      description="Your listings keep their ids, ratings and stake. Everything served so far is settled before your hot key changes."
    >
      {user ? (
        <Move />
      ) : (
        <SignedOut title="Sign in to move your node">Use the wallet that listed its services.</SignedOut>
      )}
    </Screen>
  )
}
