'use client'

import { type ReactNode, useState } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import { portable } from '../../../sdk/protocol/Crypto.ts'
import * as Envelope from '../../../sdk/protocol/Envelope.ts'
import * as Revocation from '../../../sdk/protocol/Revocation.ts'
import type { Money } from '../../../server/delegations/money.ts'
import { useSite } from '../../_shell/site.tsx'
import { Button } from '../../_ui/button.tsx'
import { Dialog } from '../../_ui/dialog.tsx'
import { SelectField, TextField } from '../../_ui/field.tsx'
import { plural } from '../../_ui/figures.ts'
import { shorten } from '../../_ui/hash.tsx'
import { Notice } from '../../_ui/notice.tsx'
import type { Grant } from '../grant.ts'
import { relaysOf } from '../queries.ts'
import { read } from '../reading.ts'
import { useRelays } from '../relays-field.tsx'
import { DraftText, SignaturePad, type SignatureRequest } from '../signing/signature-pad.tsx'
import { isAtStake } from './at-stake.ts'
import type { Revoking } from './revoking.ts'

interface Props {
  grant: Grant
  money: Money | undefined
  revoking: Revoking
  onClose(): void
}

function Consequences({ money }: Pick<Props, 'money'>): ReactNode {
  const keys = money?.keys.filter(({ revoked }) => !revoked).length ?? 0
  const { open = [] } = money ?? {}
  const held = Amount.format(open.reduce((sum, { deposit }) => sum + deposit, 0n))
  return (
    <ol aria-label="Steps" className="flex list-decimal flex-col gap-1.5 rounded-lg bg-sunken p-3 pl-8">
      <li>Relays and its servers are told, which ends its sub-delegations too.</li>
      {keys > 0 && <li>Your Ethereum wallet revokes {plural(keys, 'key')}. What is unspent stays yours.</li>}
      {open.length > 0 && (
        <li>
          It closes {plural(open.length, 'open session')}, holding {held}. Calls so far are paid for, and the
          rest comes back.
        </li>
      )}
    </ol>
  )
}

export function RevokeDialog({ grant, money, revoking, onClose }: Props): ReactNode {
  const site = useSite()
  const { leaf } = grant.chain
  const [signer, setSigner] = useState(leaf.principal)
  const [reason, setReason] = useState('')
  const [openedAt, setOpenedAt] = useState(Date.now)
  const relays = useRelays(relaysOf(site, [grant]), 'Add any that its servers look for revocations on.')
  const draftAt = (now: number): Envelope.Draft<Revocation.Revocation> =>
    Revocation.draft(portable, leaf, { signer, reason: reason.trim(), now })
  const { value: draft, problem } = read(() => draftAt(openedAt))

  function requestFor(unsigned: Envelope.Draft<Revocation.Revocation>): SignatureRequest {
    return {
      address: unsigned.address,
      text: unsigned.id,
      accept(signature) {
        revoking.all(Envelope.complete(portable, unsigned, signature), relays.urls ?? [])
        onClose()
      },
    }
  }

  /** An audit condemns every call dated after the revocation, so it is dated as late as it can be. */
  function renew(): SignatureRequest {
    const now = Date.now()
    setOpenedAt(now)
    return requestFor(draftAt(now))
  }

  return (
    <Dialog title="Revoke this delegation" description="It can't be undone." onClose={onClose}>
      <Consequences money={money} />
      {!site.user && (
        <Notice>If a budget pays under it, sign in first, so that this ends the budget too.</Notice>
      )}
      <details>
        <summary className="text-[13px] text-muted">Signer, reason and relays</summary>
        <div className="mt-3 flex flex-col gap-4">
          <SelectField label="Signed by" value={signer} onChange={(event) => setSigner(event.target.value)}>
            <option value={leaf.principal}>Its principal, {shorten(leaf.principal)}</option>
            <option value={leaf.agent}>Its agent, {shorten(leaf.agent)}</option>
          </SelectField>
          <TextField
            label="Reason"
            hint="Optional, and public."
            error={problem}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
          {relays.field}
        </div>
      </details>
      {draft && relays.urls && (
        <>
          <DraftText draft={draft} />
          <SignaturePad request={requestFor(draft)} renew={renew} />
        </>
      )}
      {money && isAtStake(money) && (
        <Button
          small
          variant="quiet"
          onClick={() => {
            revoking.endMoney()
            onClose()
          }}
        >
          No Bitcoin wallet at hand? End only the budget
        </Button>
      )}
    </Dialog>
  )
}
