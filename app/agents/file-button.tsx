'use client'

import { Upload } from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import { Button } from '../_ui/button.tsx'
import { textOf } from '../_ui/file-text.ts'

const mostBytes = 2_000_000

async function readText(file: File): Promise<string> {
  let text = ''
  for await (const piece of textOf(file.slice(0, mostBytes).stream())) text += piece
  return text
}

export function FileButton({
  label,
  small,
  onText,
}: {
  label: string
  small?: boolean
  onText(text: string): void
}): ReactNode {
  const input = useRef<HTMLInputElement>(null)
  return (
    <>
      <Button small={small} onClick={() => input.current?.click()}>
        <Upload /> {label}
      </Button>
      <input
        ref={input}
        hidden
        type="file"
        onChange={async ({ target }) => {
          const [file] = target.files ?? []
          if (file) onText(await readText(file))
          target.value = ''
        }}
      />
    </>
  )
}
