'use client'

import { WalletIcon } from 'lucide-react'
import dynamic from 'next/dynamic'
import { type ReactNode, useState } from 'react'
import { useSite } from '../_shell/site.tsx'
import { Button } from '../_ui/button.tsx'
import { Scrim } from '../_ui/dialog.tsx'
import { shorten } from '../_ui/hash.tsx'
import { SignInButton } from './sign-in-button.tsx'

const AccountDialog = dynamic(async () => (await import('./account-dialog.tsx')).AccountDialog, {
  ssr: false,
  loading: Scrim,
})

export function AccountButton(): ReactNode {
  const { user } = useSite()
  const [open, setOpen] = useState(false)
  if (!user) return <SignInButton small />
  return (
    <>
      <Button
        small
        aria-label={`Your wallet, ${shorten(user)}`}
        onClick={() => setOpen(true)}
        className="font-mono"
      >
        <WalletIcon className="text-muted" />
        {shorten(user)}
      </Button>
      {open && <AccountDialog user={user} onClose={() => setOpen(false)} />}
    </>
  )
}
