import { X } from 'lucide-react'
import { Dialog as Primitive } from 'radix-ui'
import { type ReactNode, useState } from 'react'
import { Button } from './button.tsx'

interface Props {
  title: string
  description: ReactNode
  /** Without it the dialog can't be dismissed. */
  onClose?: () => void
  children: ReactNode
}

let lastOpener: Element | null = null

/** A dialog that follows another has the same opener, since the first one's controls are gone by then. */
function findOpener(): Element | null {
  const focused = document.activeElement
  if (focused !== document.body && !focused?.closest('[role=dialog]')) lastOpener = focused
  return lastOpener
}

/** The focus goes back to where it came from. */
export function Modal({ title, description, onClose, children }: Props): ReactNode {
  const [opener] = useState(findOpener)
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className="fixed inset-0 z-40 grid grid-cols-1 items-end justify-items-center overflow-y-auto bg-scrim p-3 sm:items-center">
          <Primitive.Content
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
            className="panel relative w-full max-w-md p-5 shadow-2xl"
          >
            <Primitive.Title className="pr-8 font-semibold text-lg tracking-tight">{title}</Primitive.Title>
            <Primitive.Description className="mt-1 text-muted">{description}</Primitive.Description>
            <div className="mt-5 flex flex-col gap-4">{children}</div>
            {onClose && (
              <Button
                variant="quiet"
                small
                aria-label="Close"
                onClick={onClose}
                className="absolute top-4 right-3"
              >
                <X />
              </Button>
            )}
          </Primitive.Content>
        </Primitive.Overlay>
      </Primitive.Portal>
    </Primitive.Root>
  )
}
