'use client'

import { Download } from 'lucide-react'
import Link from 'next/link'
import type { ReactNode } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import { printable } from '../../../sdk/protocol/Refusal.ts'
import type { Lookup } from '../../../sdk/relays/lookup.ts'
import type { Money } from '../../../server/delegations/money.ts'
import { useSite } from '../../_shell/site.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Hash, shorten } from '../../_ui/hash.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { Time } from '../../_ui/time.tsx'
import type { Grant } from '../grant.ts'
import { Problem } from '../problem.tsx'
import { relaysOf } from '../queries.ts'
import { isDelivered } from '../standing.tsx'
import { isAtStake } from './at-stake.ts'
import { downloadRevocation } from './downloads.ts'
import { OutcomeRow, ReceiptRows } from './receipts.tsx'
import type { Revoking } from './revoking.ts'

interface Props {
  grant: Grant
  money: Money | undefined
  lookup: Lookup | undefined
  revoking: Revoking
}

function MoneyRows({ money: { keys, open } }: { money: Money }): ReactNode {
  return (
    <>
      {keys.map(({ key, revoked }) => (
        <OutcomeRow
          key={key}
          kind="Key"
          tone={revoked ? 'good' : 'bad'}
          status={revoked ? 'Revoked' : 'Still live'}
        >
          <Hash value={key} label="the key's address" />
        </OutcomeRow>
      ))}
      {open.map(({ id, serviceName, deposit, expiresAt }) => (
        <OutcomeRow
          key={id}
          kind={`Session ${id}, with`}
          tone="bad"
          status={`${Amount.format(deposit)} at risk`}
          note={
            <>
              Until its node settles, the key's holder can sign this deposit over to the seller. If it never
              does,{' '}
              <Link href="/budgets" className="link">
                reclaim it
              </Link>{' '}
              once the session expires (<Time value={expiresAt} />
              ).
            </>
          }
        >
          {serviceName}
        </OutcomeRow>
      ))}
    </>
  )
}

function Verdict({ grant, money, lookup, revoking }: Props): ReactNode {
  const { user } = useSite()
  if (revoking.isSpreading || revoking.isEndingMoney) {
    const wallet = revoking.isEndingMoney ? ' Approve each request that your Ethereum wallet shows.' : ''
    return (
      <Notice tone="accent" title="Revoking…">
        Keep this page open.{wallet}
      </Notice>
    )
  }
  const missed = grant.receipts.some(({ subject, confirmed }) => subject === 'revocation' && !confirmed)
  const gaps = [
    !grant.revocation && 'The delegation itself stays in force until it is revoked or expires.',
    grant.revocation &&
      !isDelivered(grant, lookup) &&
      'No relay or node has the revocation, so it stops nothing yet.',
    missed && 'A server that has not confirmed may go on serving the agent until it reads a relay that has.',
    user && !money && 'Its budgets have not been read yet.',
    money && isAtStake(money) && 'Some money can still be spent.',
  ].filter(Boolean)
  if (gaps.length > 0)
    return (
      <Notice tone="warn" title="It has not ended everywhere">
        {gaps.join(' ')}
      </Notice>
    )
  return (
    <Notice tone="good" title="It has ended">
      {money
        ? 'No key of yours can pay under it, and no deposit is at risk.'
        : 'Budgets were not looked at, as that takes a sign-in.'}
    </Notice>
  )
}

/** Where a revocation is in force, and what money is still exposed. Keys and sessions are read afresh. */
export function RevocationCard(props: Props): ReactNode {
  const { grant, money, revoking } = props
  const site = useSite()
  const { revocation } = grant
  const hasMoney = money && isAtStake(money)
  const isBusy = revoking.isSpreading || revoking.isEndingMoney
  return (
    <Card
      title="Revocation"
      description={
        revocation && (
          <span className="wrap-anywhere">
            {revocation.delegation_id === grant.id ? 'Signed' : 'Of a parent, signed'} by{' '}
            {shorten(revocation.signer.address)}, dated <Time value={new Date(revocation.signed_at)} />
            {revocation.reason && `: “${printable(revocation.reason.slice(0, 128))}”`}
          </span>
        )
      }
      action={
        revocation && (
          <>
            <Button small onClick={() => downloadRevocation(revocation)}>
              <Download /> Save a copy
            </Button>
            <Button
              small
              variant={hasMoney ? 'primary' : 'secondary'}
              busy={isBusy}
              onClick={() => revoking.all(revocation, relaysOf(site, [grant]))}
            >
              {hasMoney ? 'Finish revoking' : 'Send again'}
            </Button>
          </>
        )
      }
    >
      <div className="flex flex-col gap-2">
        <Verdict {...props} />
        <Problem error={revoking.error} />
        <ul aria-label="Where it has ended" className="-mb-2 divide-y empty:hidden">
          <ReceiptRows grant={grant} subject="revocation" />
          {money && <MoneyRows money={money} />}
        </ul>
      </div>
    </Card>
  )
}
