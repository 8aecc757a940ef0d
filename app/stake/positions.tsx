'use client'

import { useQuery } from '@tanstack/react-query'
import { Sprout } from 'lucide-react'
import Link from 'next/link'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Position } from '../../server/stake/router.ts'
import { useSite } from '../_shell/site.tsx'
import { useTRPC } from '../_trpc/browser.tsx'
import { AmountButton } from '../_ui/amount-button.tsx'
import { Badge } from '../_ui/badge.tsx'
import { Button } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { shorten } from '../_ui/hash.tsx'
import { Loaded } from '../_ui/loaded.tsx'
import { Meter } from '../_ui/meter.tsx'
import { Time } from '../_ui/time.tsx'
import { usePlans } from '../_wallet/transaction.tsx'

function Holding({ position }: { position: Position }): ReactNode {
  const { operator, operatorName, staked, warming, earnsFrom, unbonding, releaseAt, released, claimable } =
    position
  const isOwn = operator === useSite().user
  const transact = usePlans(() => import('./plans.tsx'))
  return (
    <li className="flex flex-col gap-3 p-4 sm:p-5">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <h3 className="min-w-0 font-semibold">
          <Link href={`/operators/${operator}`} className="hover:underline">
            {operatorName ?? shorten(operator)}
          </Link>{' '}
          {isOwn && <Badge>Your own stake</Badge>}
        </h3>
        <div className="flex flex-wrap gap-2">
          {claimable > 0n && (
            <Button small variant="primary" onClick={() => transact(({ claimPlan }) => claimPlan(position))}>
              Claim {Amount.format(claimable)}
            </Button>
          )}
          {unbonding > 0n && released && (
            <Button small onClick={() => transact(({ withdrawPlan }) => withdrawPlan(position))}>
              Withdraw {Amount.format(unbonding)}
            </Button>
          )}
          {staked > 0n && (
            <AmountButton
              small
              ask={{
                title: 'Unbond',
                description: 'How much will you take out?',
                most: staked,
                onAmount: (amount) => transact(({ unbondPlan }) => unbondPlan(position, amount, isOwn)),
              }}
            >
              Unbond
            </AmountButton>
          )}
        </div>
      </div>
      <Meter
        shares={[
          { label: isOwn ? 'Staked' : 'Earning', amount: staked - warming, fill: 'accent' },
          { label: 'Warming up', amount: warming, fill: 'warn' },
          { label: 'Unbonding', amount: unbonding, fill: 'rest' },
        ]}
      />
      <p className="text-muted text-xs empty:hidden">
        {warming > 0n && (
          <>
            What is warming up starts to earn <Time value={new Date(earnsFrom * 1000)} />.{' '}
          </>
        )}
        {unbonding > 0n && !released && (
          <>
            What is unbonding can be withdrawn <Time value={new Date(releaseAt * 1000)} />.
          </>
        )}
      </p>
    </li>
  )
}

export function Positions(): ReactNode {
  const query = useQuery(useTRPC().stake.positions.queryOptions(undefined, { refetchInterval: 15_000 }))
  return (
    <Card title="Your stake" flush>
      <Loaded query={query}>
        {(positions) =>
          positions.length > 0 ? (
            <ul className="divide-y">
              {positions.map((position) => (
                <Holding key={position.operator} position={position} />
              ))}
            </ul>
          ) : (
            <Empty icon={Sprout} title="You have staked nothing">
              Choose an operator below.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  )
}
