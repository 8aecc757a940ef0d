'use client'

import { type ReactNode, useMemo } from 'react'
import { portable } from '../../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../../sdk/protocol/DelegationChain.ts'
import * as Envelope from '../../../sdk/protocol/Envelope.ts'
import { Notice } from '../../_ui/notice.tsx'
import { read } from '../reading.ts'
import { DraftText, SignaturePad } from '../signing/signature-pad.tsx'
import { draftOf, expiryOf } from './terms.ts'

interface Props {
  terms: { principal: string; agent: string; scopes: string[]; expiry: string; date: string }
  parent: DelegationChain.DelegationChain | undefined
  /** Takes the place of the ways to sign. */
  blocker: ReactNode
  onSigned(chain: DelegationChain.DelegationChain): Promise<void>
}

/** The message and its hash, and the ways to sign it. They change only when a term does. */
export function Review({ terms, parent, blocker, onSigned }: Props): ReactNode {
  const fixed = JSON.stringify(terms)
  const { value: draft, problem } = useMemo(() => {
    const [{ expiry, date, ...rest }, now] = [JSON.parse(fixed) as Props['terms'], Date.now()]
    return read(() => draftOf({ ...rest, now, expiresAt: expiryOf(expiry, date, now, parent?.leaf) }, parent))
  }, [fixed, parent])
  if (!draft) {
    return (
      <Notice tone="bad" title="This can't be signed as it stands">
        <span className="wrap-anywhere">{problem}</span>
      </Notice>
    )
  }

  const accept = async (signature: string): Promise<void> => {
    const signed = Envelope.complete(portable, draft, signature)
    const chain = parent
      ? DelegationChain.extend(portable, parent, signed)
      : DelegationChain.verify(portable, signed)
    DelegationChain.assertNotEnded(chain, Date.now())
    await onSigned(chain)
  }

  return (
    <>
      <DraftText draft={draft} />
      {blocker || <SignaturePad request={{ address: draft.address, text: draft.id, accept }} />}
    </>
  )
}
