import { useQuery } from '@tanstack/react-query'
import { signOut } from 'next-auth/react'
import type { ReactNode } from 'react'
import type { Address } from 'viem'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { useSite } from '../_shell/site.tsx'
import { useTRPC } from '../_trpc/browser.tsx'
import { Button } from '../_ui/button.tsx'
import { Facts } from '../_ui/facts.tsx'
import { Hash } from '../_ui/hash.tsx'
import { Loaded } from '../_ui/loaded.tsx'
import { Modal } from '../_ui/modal.tsx'
import { FaucetButton } from './failure-notice.tsx'
import { chainOf } from './network.ts'

/** A reload, so that nothing of this person's stays in memory. */
async function leave(): Promise<void> {
  await signOut({ redirect: false })
  location.reload()
}

export function AccountDialog({ user, onClose }: { user: Address; onClose(): void }): ReactNode {
  const { deployment, local } = useSite()
  const balance = useQuery(useTRPC().wallet.balance.queryOptions())
  return (
    <Modal title="Your wallet" description="Farebox never holds its key." onClose={onClose}>
      <Loaded query={balance}>
        {(units) => (
          <Facts
            facts={{
              Address: <Hash value={user} label="your address" />,
              Network: chainOf(deployment).name,
              USDC: Amount.format(units),
            }}
          />
        )}
      </Loaded>
      <div className="flex items-start justify-between gap-2">
        {local && <FaucetButton />}
        <Button small className="ml-auto" onClick={leave}>
          Sign out
        </Button>
      </div>
    </Modal>
  )
}
