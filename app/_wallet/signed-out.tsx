import { WalletIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { Empty } from '../_ui/empty.tsx'
import { SignInButton } from './sign-in-button.tsx'

/** What a private page shows to a visitor. */
export function SignedOut({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="panel">
      <Empty icon={WalletIcon} title={title} action={<SignInButton>Sign in with a wallet</SignInButton>}>
        {children}
      </Empty>
    </div>
  )
}
