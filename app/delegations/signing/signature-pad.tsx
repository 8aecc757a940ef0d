'use client'

import { useMutation } from '@tanstack/react-query'
import { type ReactNode, useState } from 'react'
import type * as Envelope from '../../../sdk/protocol/Envelope.ts'
import { Button } from '../../_ui/button.tsx'
import { TextArea } from '../../_ui/field.tsx'
import { Snippet } from '../../_ui/snippet.tsx'
import { Problem } from '../problem.tsx'
import { WalletButtons } from './wallet-buttons.tsx'
import { signWith } from './wallets.ts'

export interface SignatureRequest {
  address: string
  text: string
  /** Gets the signature as it came, unchecked. What it throws is shown. */
  accept(signature: string): unknown
}

interface Props {
  request: SignatureRequest
  /** Gives the request anew just before a wallet is asked, for one that holds the time. */
  renew?(): SignatureRequest
}

/** Gets a Bitcoin signature from a wallet in the browser, or as pasted from any other. */
export function SignaturePad({ request, renew }: Props): ReactNode {
  const [pasted, setPasted] = useState<string>()
  const paste = useMutation({
    mutationFn: async (text: string) => request.accept(text),
    networkMode: 'always',
  })
  return (
    <div className="flex flex-col gap-3">
      <WalletButtons
        primary
        verb="Sign with"
        act={async (wallet) => {
          const { address, text, accept } = renew?.() ?? request
          await accept(await signWith(wallet, address, text))
        }}
      >
        {pasted === undefined && <Button onClick={() => setPasted('')}>Paste a signature</Button>}
      </WalletButtons>
      {pasted !== undefined && (
        <>
          <TextArea
            autoFocus
            label="Signature"
            hint={
              <span className="wrap-anywhere">
                In Sparrow, Electrum or any wallet, sign the text above as a message with {request.address}.
              </span>
            }
            spellCheck={false}
            className="break-all font-mono"
            value={pasted}
            onChange={(event) => setPasted(event.target.value)}
          />
          <Problem error={paste.error} />
          <Button disabled={!pasted.trim()} busy={paste.isPending} onClick={() => paste.mutate(pasted)}>
            Use this signature
          </Button>
        </>
      )}
    </div>
  )
}

/** A wallet shows only a hash, so this shows what it is the hash of. */
export function DraftText({ draft }: { draft: Pick<Envelope.Draft<unknown>, 'id' | 'message'> }): ReactNode {
  const parts = [
    { title: 'The canonical message', label: 'the message', text: draft.message },
    { title: 'Its SHA-256, which your wallet displays and signs', label: 'the hash', text: draft.id },
  ]
  return parts.map(({ title, label, text }) => (
    <figure key={label} aria-label={title} className="flex flex-col gap-1.5">
      <figcaption className="font-medium text-[13px]">{title}</figcaption>
      <Snippet wrap label={label}>
        {text}
      </Snippet>
    </figure>
  ))
}
