'use client'

import { useSearchParams } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import { mostSubdelegations } from '../../../sdk/protocol/DelegationChain.ts'
import { uncheckedRefusal } from '../../../sdk/relays/lookup.ts'
import { useSite } from '../../_shell/site.tsx'
import { Button, ButtonLink } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { Screen } from '../../_ui/screen.tsx'
import { CallCheck } from '../call-check.tsx'
import { type Grant, titleOf } from '../grant.ts'
import { Kept } from '../kept.tsx'
import { PlainWords, WideScopes } from '../plain-words.tsx'
import { useMoney, useRevocations } from '../queries.ts'
import { isDelivered, Standing } from '../standing.tsx'
import { isAtStake } from './at-stake.ts'
import { BudgetCard } from './budget-card.tsx'
import { Details } from './details.tsx'
import { HandOver } from './hand-over.tsx'
import { RevocationCard } from './revocation-card.tsx'
import { RevokeDialog } from './revoke-dialog.tsx'
import { useRevoking } from './revoking.ts'

function Overview({ grant }: { grant: Grant }): ReactNode {
  const { id, chain, revocation, services } = grant
  const [lookup, money] = [useRevocations([grant]), useMoney(grant)]
  const revoking = useRevoking(grant, money.data)
  const [isAsking, setAsking] = useState(useSearchParams().has('revoke') && !revocation)
  const hasExpired = Date.now() >= chain.leaf.expiresAt
  const isOver = hasExpired || revocation !== undefined
  const hasMoney = money.data !== undefined && isAtStake(money.data)
  const isMoneyClear = !useSite().user || (money.data !== undefined && !hasMoney)
  const isEnding =
    revocation || revoking.isEndingMoney || revoking.error || money.data?.keys.some((key) => key.revoked)
  const actions = (
    <>
      <ButtonLink href={`/audit?grant=${id}`}>Audit</ButtonLink>
      {!isOver && chain.links.length <= mostSubdelegations && (
        <ButtonLink href={`/delegations/new?parent=${id}`}>Sub-delegate</ButtonLink>
      )}
      {!revocation && (!hasExpired || hasMoney) && (
        <Button variant="danger" onClick={() => setAsking(true)}>
          Revoke
        </Button>
      )}
    </>
  )
  return (
    <Screen title={titleOf(grant)} description={<Standing grant={grant} lookup={lookup} />} action={actions}>
      {!isOver && lookup && !lookup.complete && (
        <Notice tone="warn">{uncheckedRefusal(lookup.readings).detail}</Notice>
      )}
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-3">
        <div className="flex min-w-0 flex-col gap-4 lg:col-span-2">
          {isEnding && (
            <RevocationCard grant={grant} money={money.data} lookup={lookup} revoking={revoking} />
          )}
          <Card title={isOver ? 'What it allowed' : 'What the agent may do'}>
            <div className="flex flex-col gap-4">
              <PlainWords {...chain.leaf} services={services} />
              {!isOver && <WideScopes {...chain.leaf} />}
            </div>
          </Card>
          <BudgetCard
            grant={grant}
            money={money}
            isOver={isOver}
            onRevoke={() => (revocation ? revoking.endMoney() : setAsking(true))}
          />
          {!isOver && <CallCheck scopes={chain.leaf.scopes} />}
        </div>
        <div className="flex min-w-0 flex-col gap-4">
          <HandOver grant={grant} isOver={isOver} />
          <Details grant={grant} isSpent={(hasExpired || isDelivered(grant, lookup)) && isMoneyClear} />
        </div>
      </div>
      {isAsking && (
        <RevokeDialog grant={grant} money={money.data} revoking={revoking} onClose={() => setAsking(false)} />
      )}
    </Screen>
  )
}

export function GrantPage({ id }: { id: string }): ReactNode {
  return <Kept id={id}>{(grant) => <Overview key={grant.id} grant={grant} />}</Kept>
}
