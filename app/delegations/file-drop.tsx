'use client'

import { clsx } from 'clsx'
import { FileUp } from 'lucide-react'
import { type ReactNode, useState } from 'react'

interface Props {
  title: string
  hint: string
  onFiles(files: File[]): void
}

export function FileDrop({ title, hint, onFiles }: Props): ReactNode {
  const [isOver, setOver] = useState(false)

  function take(list: FileList | null): void {
    setOver(false)
    if (list?.length) onFiles([...list])
  }

  return (
    <label
      onDragOver={(event) => {
        event.preventDefault()
        setOver(true)
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault()
        take(event.dataTransfer.files)
      }}
      className={clsx(
        'relative flex cursor-pointer flex-col items-center rounded-lg border border-dashed p-5 text-center outline-accent outline-offset-2 hover:bg-sunken has-focus-visible:outline-2',
        isOver ? 'border-accent bg-accent-soft' : 'border-edge',
      )}
    >
      <FileUp className="mb-2 size-5 text-muted" />
      <span className="font-medium">{title}</span>
      <span className="mt-0.5 text-muted text-xs">{hint}</span>
      <input
        type="file"
        multiple
        className="sr-only"
        onChange={({ target }) => {
          take(target.files)
          // Or the same file, once mended, could not be chosen again.
          target.value = ''
        }}
      />
    </label>
  )
}
