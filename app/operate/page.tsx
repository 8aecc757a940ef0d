import { Plus } from 'lucide-react'
import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import { requestContext } from '../_trpc/server.ts'
import { ButtonLink } from '../_ui/button.tsx'
import { type SearchParams, toQuery } from '../_ui/pager.tsx'
import { Screen } from '../_ui/screen.tsx'
import { SignedOut } from '../_wallet/signed-out.tsx'
import { Dashboard } from './dashboard.tsx'
import { OwnMachine } from './own-machine.tsx'

export const metadata: Metadata = { title: 'Operate' }

export default async function OperatePage(props: {
  searchParams: Promise<SearchParams>
}): Promise<ReactNode> {
  const { user, env } = await requestContext()
  const ownMachine = <OwnMachine market={env.origin} local={Deployment.isLocal(env.deployment)} />
  return (
    <Screen
      title="Operate"
      description="Sell tools by the call, from a hosted node or your own, and see what they earn."
      action={
        env.hosting && (
          <ButtonLink href="/operate/new" variant={user ? 'primary' : 'secondary'}>
            <Plus /> Host a service
          </ButtonLink>
        )
      }
    >
      {user ? (
        <Dashboard search={`${toQuery(await props.searchParams)}`} ownMachine={ownMachine} />
      ) : (
        <>
          <SignedOut title="Sign in to sell tools">
            Your stake, your listings and all that they earn belong to your wallet.
          </SignedOut>
          {ownMachine}
        </>
      )}
    </Screen>
  )
}
