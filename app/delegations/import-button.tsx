'use client'

import dynamic from 'next/dynamic'
import { type ReactNode, useState } from 'react'
import { Button } from '../_ui/button.tsx'
import { Scrim } from '../_ui/dialog.tsx'

const ImportDialog = dynamic(async () => (await import('./import-dialog.tsx')).ImportDialog, {
  ssr: false,
  loading: Scrim,
})

export function ImportButton(): ReactNode {
  const [open, setOpen] = useState(false)
  return (
    <>
      <Button onClick={() => setOpen(true)}>Import</Button>
      {open && <ImportDialog onClose={() => setOpen(false)} />}
    </>
  )
}
