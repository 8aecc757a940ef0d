'use client'

import { type ReactNode, useState } from 'react'
import { parseRelayUrls } from '../../sdk/relays/urls.ts'
import { TextField, verbatim } from '../_ui/field.tsx'
import { read } from './reading.ts'

const mostRelays = 20

/** A field for Nostr relays. `urls` is undefined while its text is not a list of them. */
export function useRelays(
  initial: readonly string[],
  hint: string,
): { field: ReactNode; urls: string[] | undefined } {
  const [text, setText] = useState(initial.join(', '))
  const { value: urls, problem } = read(() => {
    const all = parseRelayUrls([text])
    if (all.length > mostRelays) throw new Error(`Name at most ${mostRelays} relays.`)
    return all
  })
  const field = (
    <TextField
      label="Relays"
      hint={hint}
      error={problem}
      placeholder="wss://relay.example"
      {...verbatim}
      maxLength={4000}
      value={text}
      onChange={(event) => setText(event.target.value)}
    />
  )
  return { field, urls }
}
