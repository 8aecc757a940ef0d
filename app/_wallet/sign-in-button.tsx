'use client'

import dynamic from 'next/dynamic'
import { type ComponentProps, type ReactNode, useState } from 'react'
import { Button } from '../_ui/button.tsx'
import { Scrim } from '../_ui/dialog.tsx'

const SignInDialog = dynamic(async () => (await import('./sign-in-dialog.tsx')).SignInDialog, {
  ssr: false,
  loading: Scrim,
})

/** Show it while `useSite().user` is undefined. No wallet code loads before it is pressed. */
export function SignInButton({ children = 'Sign in', ...props }: ComponentProps<typeof Button>): ReactNode {
  const [open, setOpen] = useState(false)
  return (
    <>
      <Button variant="primary" {...props} onClick={() => setOpen(true)}>
        {children}
      </Button>
      {open && <SignInDialog onClose={() => setOpen(false)} />}
    </>
  )
}
