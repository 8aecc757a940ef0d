'use client'

import { useMutation, useQueryClient } from '@tanstack/react-query'
import Link from 'next/link'
import { useRouter } from 'next/navigation'
import type { ReactNode } from 'react'
import * as Delegation from '../../../sdk/protocol/Delegation.ts'
import { useSite } from '../../_shell/site.tsx'
import { Button } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Facts } from '../../_ui/facts.tsx'
import { count } from '../../_ui/figures.ts'
import { Hash, shorten } from '../../_ui/hash.tsx'
import { Time } from '../../_ui/time.tsx'
import type { Grant } from '../grant.ts'
import { Problem } from '../problem.tsx'
import { keepInAccount, removeGrant } from '../shelf.ts'
import { DraftText } from '../signing/signature-pad.tsx'

/** `isSpent` when nothing is left to revoke, so that removing it loses no way to stop an agent. */
export function Details({ grant, isSpent }: { grant: Grant; isSpent: boolean }): ReactNode {
  const [site, queries, router] = [useSite(), useQueryClient(), useRouter()]
  const { id, principal, agent, issuedAt, expiresAt, envelope } = grant.chain.leaf
  const parent = grant.chain.links.at(-2)?.id
  const bond = grant.chain.root.envelope.bond
  const moving = useMutation({
    mutationFn: () => keepInAccount(site, grant),
    onSuccess: () => queries.invalidateQueries({ queryKey: ['grants'] }),
  })
  const removing = useMutation({
    mutationFn: () => removeGrant(site, id),
    onSuccess: () => router.push('/delegations'),
  })
  return (
    <Card title="Details">
      <div className="flex flex-col gap-4">
        <Facts
          facts={{
            Id: <Hash value={id} label="the delegation's id" />,
            Under: parent && (
              <Link href={`/delegations/${parent}`} className="link font-mono font-normal text-[13px]">
                {shorten(parent)}
              </Link>
            ),
            Principal: <Hash value={principal} label="the principal's address" />,
            Agent: <Hash value={agent} label="the agent's address" />,
            Starts: <Time value={new Date(issuedAt)} />,
            Expires: <Time value={new Date(expiresAt)} />,
            Bond: bond ? `${count(bond.sats)} sats, unverified` : undefined,
            Kept: grant.inBrowser ? 'In this browser only' : 'In your account',
          }}
        />
        <details>
          <summary className="text-[13px] text-muted">What was signed</summary>
          <div className="mt-3 flex flex-col gap-3">
            <DraftText draft={{ id, message: Delegation.message(envelope) }} />
          </div>
        </details>
        {grant.inBrowser && site.user && (
          <Button small busy={moving.isPending} onClick={() => moving.mutate()}>
            Keep it in my account
          </Button>
        )}
        {isSpent && (
          <Button small busy={removing.isPending} onClick={() => removing.mutate()}>
            Remove from my list
          </Button>
        )}
        <Problem error={moving.error ?? removing.error} />
      </div>
    </Card>
  )
}
