'use client'

import { useInfiniteQuery, useQuery } from '@tanstack/react-query'
import { KeyRound } from 'lucide-react'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Spending } from '../../server/budgets/spending.ts'
import { useTRPC } from '../_trpc/browser.tsx'
import { AmountButton } from '../_ui/amount-button.tsx'
import { ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Chart } from '../_ui/chart.tsx'
import { Empty } from '../_ui/empty.tsx'
import { count } from '../_ui/figures.ts'
import { Hash } from '../_ui/hash.tsx'
import { Loaded, ShowMore } from '../_ui/loaded.tsx'
import { Stat, Stats } from '../_ui/stats.tsx'
import { NameCell, Table } from '../_ui/table.tsx'
import { usePlans } from '../_wallet/transaction.tsx'
import { KeyBudget } from './key-budget.tsx'
import { OpenSessions, PastSessions } from './sessions.tsx'

/** Agents spend while the page is open. */
const live = { refetchInterval: 5000 }

function Balances({ spending }: { spending: Spending | undefined }): ReactNode {
  const trpc = useTRPC()
  const transact = usePlans(() => import('./plans.tsx'))
  const account = useQuery(trpc.budgets.account.queryOptions(undefined, live))
  const wallet = useQuery(trpc.wallet.balance.queryOptions(undefined, live))
  return (
    <Loaded query={account}>
      {({ address, balance, exists }) => (
        <Stats>
          <Stat
            wide
            label="In your smart account"
            note={
              exists ? <Hash value={address} label="the account's address" /> : 'Your first budget creates it'
            }
          >
            <div className="flex flex-wrap items-center justify-between gap-2">
              {Amount.format(balance)}
              {exists && (
                <div className="flex flex-wrap gap-2 text-sm tracking-normal">
                  <AmountButton
                    small
                    ask={{
                      title: 'Add funds',
                      description: 'From your wallet to your smart account.',
                      onAmount: (amount) => transact(({ fundPlan }) => fundPlan(address, amount)),
                    }}
                  >
                    Add funds
                  </AmountButton>
                  <AmountButton
                    small
                    disabled={balance === 0n}
                    ask={{
                      title: 'Withdraw',
                      description: 'From your smart account to your wallet.',
                      most: balance,
                      onAmount: (amount) => transact(({ withdrawPlan }) => withdrawPlan(address, amount)),
                    }}
                  >
                    Withdraw
                  </AmountButton>
                </div>
              )}
            </div>
          </Stat>
          <Stat label="In your wallet" note="Out of every agent's reach">
            {wallet.data === undefined ? '–' : Amount.format(wallet.data)}
          </Stat>
          <Stat label="Spent" note="Settled in the last 30 days">
            {spending ? Amount.format(spending.days.reduce((sum, { spent }) => sum + spent, 0n)) : '–'}
          </Stat>
        </Stats>
      )}
    </Loaded>
  )
}

function Keys(): ReactNode {
  const query = useInfiniteQuery(
    useTRPC().budgets.keys.infiniteQueryOptions({}, { ...live, getNextPageParam: ({ next }) => next }),
  )
  return (
    <Card
      title="Keys"
      description="Each agent has one. Locked money is in open sessions, and what they don't use comes back."
      flush
    >
      <Loaded query={query}>
        {({ pages }) =>
          pages[0]?.keys.length ? (
            <ul className="divide-y">
              {pages
                .flatMap(({ keys }) => keys)
                .map((budget) => (
                  <li key={budget.key} className="p-4 sm:p-5">
                    <KeyBudget budget={budget} />
                  </li>
                ))}
            </ul>
          ) : (
            <Empty
              icon={KeyRound}
              title="No agent has a budget yet"
              action={<ButtonLink href="/connect">Connect an agent</ButtonLink>}
            >
              It takes one command and one signature.
            </Empty>
          )
        }
      </Loaded>
      <ShowMore query={query} />
    </Card>
  )
}

export function Dashboard(): ReactNode {
  const spending = useQuery(useTRPC().budgets.spending.queryOptions(undefined, live))
  return (
    <>
      <Balances spending={spending.data} />
      <Keys />
      <OpenSessions />
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-2">
        <Card title="Spending" description="Settled, over 30 days">
          <Loaded query={spending}>
            {({ days }) => (
              <Chart
                label="Spending"
                kind="bars"
                unit="dollars"
                step="day"
                points={days.map(({ day, spent }) => ({ at: day, value: Number(spent) }))}
              />
            )}
          </Loaded>
        </Card>
        <Card title="By service" description="The ten that cost most in those days" flush>
          <Loaded query={spending}>
            {({ services }) => (
              <Table
                label="Spending by service"
                rows={services}
                rowKey={(row) => row.id}
                empty={<Empty title="Nothing has been spent" />}
                columns={[
                  {
                    header: 'Service',
                    cell: (row) => <NameCell href={`/services/${row.id}`}>{row.name}</NameCell>,
                  },
                  { header: 'Calls', end: true, cell: (row) => count(row.calls) },
                  { header: 'Spent', end: true, cell: (row) => Amount.format(row.spent) },
                ]}
              />
            )}
          </Loaded>
        </Card>
      </div>
      <PastSessions />
    </>
  )
}
