'use client'

import { Upload } from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import { Button } from '../_ui/button.tsx'

const mostBytes = 2_000_000

/** Windows PowerShell saves text as UTF-16. */
async function readText(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.slice(0, mostBytes).arrayBuffer())
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes)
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
