'use client'

import { useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Activity } from '../../server/hosting/dashboard/activity.ts'
import type { Overview } from '../../server/hosting/dashboard/overview.ts'
import { Settlements } from '../_catalogue/settlements.tsx'
import { useTRPC } from '../_trpc/browser.tsx'
import { Button, ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { plural } from '../_ui/figures.ts'
import { Loaded } from '../_ui/loaded.tsx'
import { Notice } from '../_ui/notice.tsx'
import { Pager, pageOf } from '../_ui/pager.tsx'
import { Stat, Stats } from '../_ui/stats.tsx'
import { usePlans } from '../_wallet/transaction.tsx'
import { Charts } from './charts.tsx'
import { ether } from './ether.ts'
import { Nodes } from './nodes.tsx'
import { ServiceList } from './services.tsx'
import { OpenSessions } from './sessions.tsx'
import { Standing } from './standing.tsx'

function FirstSteps({ overview, children }: { overview: Overview; children: ReactNode }): ReactNode {
  return (
    <div className="grid grid-cols-1 gap-4 md:grid-cols-2">
      {overview.hostUrl && (
        <Card title="With no server" description="This marketplace runs your node.">
          <p className="mb-4 text-muted">
            Pick a built-in tool pack, a remote MCP server or an OpenAPI document, set a price and stake{' '}
            {Amount.format(overview.minimumStake)}. You can move to your own machine at any time.
          </p>
          <ButtonLink href="/operate/new">Start selling</ButtonLink>
        </Card>
      )}
      {children}
    </div>
  )
}

function Figures({ overview, activity }: { overview: Overview; activity: Activity | undefined }): ReactNode {
  const { gross, protocolFees, delegatorFees, net, gas, isGasComplete } = overview.earnings
  const unsettled = activity?.unsettled ?? null
  const silent = activity?.nodes.filter(({ problem }) => problem).length ?? 0
  const doubt = silent > 0 ? `${plural(silent, 'node')} did not answer` : undefined
  const hasNone = activity?.nodes.length === 0 && !overview.hosted?.settled
  return (
    <Stats>
      <Stat label="Gross" note={`For ${plural(overview.operator?.calls ?? 0, 'paid call')}`}>
        {Amount.format(gross)}
      </Stat>
      <Stat label="Fees" note={`${Amount.format(delegatorFees)} of it to delegators`}>
        {Amount.format(protocolFees + delegatorFees)}
      </Stat>
      <Stat label="Net" note="Paid to your wallet, before gas">
        {Amount.format(net)}
      </Stat>
      <Stat label="Gas" note={isGasComplete ? 'Spent on settling' : 'So far; still counting'}>
        {ether(gas)}
      </Stat>
      <Stat
        label="Unsettled"
        note={doubt ?? (hasNone ? 'Connect your node to see it' : 'Served, not yet redeemed')}
      >
        {unsettled === null ? '–' : Amount.format(unsettled)}
      </Stat>
    </Stats>
  )
}

function LowGas({ overview: { operator, fuel, hosted } }: { overview: Overview }): ReactNode {
  const transact = usePlans(() => import('./plans.tsx'))
  // A deleted hosted node leaves its key on the chain, and ETH sent there would be lost.
  const isInUse = hosted
    ? !(hosted.settled && hosted.hotKey === operator?.hotKey)
    : operator?.services.some(({ listed }) => listed)
  if (!operator || !fuel?.isLow || !isInUse) return null
  return (
    <Notice
      tone="warn"
      title="Your hot key is low on gas"
      action={
        <Button small onClick={() => transact(({ gasPlan }) => gasPlan(operator.hotKey, fuel.topUp))}>
          Send it {ether(fuel.topUp)}
        </Button>
      }
    >
      It holds {ether(fuel.balance)}, enough for about {plural(fuel.settlementsLeft, 'settlement')}. A session
      that is not settled before it expires can be taken back by its buyer.
    </Notice>
  )
}

export function Dashboard({ search, ownMachine }: { search: string; ownMachine: ReactNode }): ReactNode {
  const [trpc, query] = [useTRPC(), new URLSearchParams(search)]
  const loading = useQuery(
    trpc.operate.overview.queryOptions({ page: pageOf(query) }, { refetchInterval: 5000 }),
  )
  const { data: activity } = useQuery(
    trpc.operate.activity.queryOptions(undefined, { refetchInterval: 5000 }),
  )
  return (
    <Loaded query={loading}>
      {(overview) => {
        const { operator, hosted } = overview
        if (!operator)
          return hosted ? (
            <ServiceList overview={overview} />
          ) : (
            <FirstSteps overview={overview}>{ownMachine}</FirstSteps>
          )
        return (
          <>
            <LowGas overview={overview} />
            <Figures overview={overview} activity={activity} />
            <ServiceList overview={overview} />
            <Pager query={query} pages={operator.pages} />
            <Charts days={operator.days} activity={activity} />
            <OpenSessions services={operator.services} activity={activity} />
            <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
              <Nodes overview={overview} activity={activity} />
              <Standing operator={operator} overview={overview} />
            </div>
            <Settlements settlements={operator.settlements} />
          </>
        )
      }}
    </Loaded>
  )
}
