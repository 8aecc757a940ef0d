'use client'

import { useMutation } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import { Button } from '../_ui/button.tsx'
import { Dialog } from '../_ui/dialog.tsx'
import { Notice } from '../_ui/notice.tsx'

interface Props {
  title: string
  description: string
  small?: boolean
  onConfirm(): Promise<unknown>
  children: string
}

/** A button for what can't be undone. */
export function ConfirmButton({ title, description, small, onConfirm, children }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false)
  const act = useMutation({ mutationFn: onConfirm, onSuccess: () => setOpen(false) })
  function open(): void {
    act.reset()
    setOpen(true)
  }
  return (
    <>
      <Button small={small} variant="danger" onClick={open}>
        {children}
      </Button>
      {isOpen && (
        <Dialog title={title} description={description} onClose={() => setOpen(false)}>
          {act.error && <Notice tone="bad">{act.error.message}</Notice>}
          <div className="flex justify-end gap-2">
            <Button onClick={() => setOpen(false)}>Keep it</Button>
            <Button variant="danger" busy={act.isPending} onClick={() => act.mutate()}>
              {children}
            </Button>
          </div>
        </Dialog>
      )}
    </>
  )
}
