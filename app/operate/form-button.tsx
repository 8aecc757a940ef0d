import { useMutation, useQueryClient } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import { Button } from '../_ui/button.tsx'
import { Dialog } from '../_ui/dialog.tsx'
import { Notice } from '../_ui/notice.tsx'

interface Props {
  /** Of the button that opens it, and of the dialog. */
  title: string
  description: string
  confirm: string
  /** `field` gives what was typed in the control of that name. */
  save(field: (name: string) => string): Promise<unknown>
  children: ReactNode
}

/** A button that asks for a few fields and sends them to the server. Nothing typed outlives the dialog. */
export function FormButton({ title, description, confirm, save, children }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false)
  const queries = useQueryClient()
  const saving = useMutation({
    mutationFn: (form: FormData) => save((name) => String(form.get(name))),
    onSuccess: () => queries.invalidateQueries().then(close),
  })
  function close(): void {
    setOpen(false)
    saving.reset()
  }
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        {title}
      </Button>
      {isOpen && (
        <Dialog title={title} description={description} onClose={close}>
          <form
            className="flex flex-col gap-4"
            onSubmit={(event) => {
              event.preventDefault()
              saving.mutate(new FormData(event.currentTarget))
            }}
          >
            {children}
            {saving.error && <Notice tone="bad">{saving.error.message}</Notice>}
            <Button type="submit" variant="primary" busy={saving.isPending} className="self-end">
              {confirm}
            </Button>
          </form>
        </Dialog>
      )}
    </>
  )
}
