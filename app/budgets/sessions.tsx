'use client'

import { useInfiniteQuery } from '@tanstack/react-query'
import { Download } from 'lucide-react'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { type Outputs, useTRPC } from '../_trpc/browser.tsx'
import { Button, buttonClass } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { Hash, shorten } from '../_ui/hash.tsx'
import { Loaded, ShowMore } from '../_ui/loaded.tsx'
import { type Column, NameCell, Table } from '../_ui/table.tsx'
import { Time } from '../_ui/time.tsx'
import { usePlans } from '../_wallet/transaction.tsx'

type Row = Outputs['budgets']['sessions']['sessions'][number]

const leading: Column<Row>[] = [
  {
    header: 'Service',
    cell: (row) => <NameCell href={`/services/${row.serviceId}`}>{row.serviceName}</NameCell>,
  },
  {
    header: 'Paid by',
    wide: true,
    cell: (row) => (row.fromWallet ? 'Your wallet' : (row.keyName ?? shorten(row.signer))),
  },
]

function SessionTable({
  open,
  columns,
  empty,
}: {
  open: boolean
  columns: Column<Row>[]
  empty: ReactNode
}): ReactNode {
  const query = useInfiniteQuery(
    useTRPC().budgets.sessions.infiniteQueryOptions(
      { open },
      { getNextPageParam: ({ next }) => next, refetchInterval: 5000 },
    ),
  )
  return (
    <Loaded query={query}>
      {({ pages }) => (
        <>
          <Table
            label={open ? 'Open sessions' : 'Past sessions'}
            rows={pages.flatMap(({ sessions }) => sessions)}
            rowKey={(row) => row.id}
            columns={[...leading, ...columns]}
            empty={empty}
          />
          <ShowMore query={query} />
        </>
      )}
    </Loaded>
  )
}

export function OpenSessions(): ReactNode {
  const transact = usePlans(() => import('./session-plan.ts'))
  return (
    <Card
      title="Open sessions"
      description="Each holds a deposit until its node settles, or until it expires and you reclaim it."
      flush
    >
      <SessionTable
        open
        empty={<Empty title="No deposit is locked" />}
        columns={[
          { header: 'Opened', wide: true, cell: (row) => <Time value={row.openedAt} /> },
          {
            header: 'Expires',
            wide: true,
            cell: (row) => (row.expired ? 'Expired' : <Time value={row.expiresAt} />),
          },
          { header: 'Deposit', end: true, cell: (row) => Amount.format(row.deposit) },
          {
            header: 'Action',
            end: true,
            cell: (row) => (
              <Button small className="-my-1" onClick={() => transact(({ endingPlan }) => endingPlan(row))}>
                {row.expired ? 'Reclaim' : 'Close'}
              </Button>
            ),
          },
        ]}
      />
    </Card>
  )
}

export function PastSessions(): ReactNode {
  const exportLink = (
    <a href="/budgets/sessions.csv" download className={buttonClass({ small: true })}>
      <Download /> Export CSV
    </a>
  )
  return (
    <Card title="Past sessions" action={exportLink} flush>
      <SessionTable
        open={false}
        empty={<Empty title="No session has closed yet" />}
        columns={[
          { header: 'Closed', cell: (row) => row.closedAt && <Time value={row.closedAt} /> },
          {
            header: 'Transaction',
            wide: true,
            cell: (row) => row.closedTx && <Hash value={row.closedTx} label="the transaction's hash" />,
          },
          { header: 'Your rating', wide: true, end: true, cell: (row) => row.score ?? '–' },
          {
            header: 'Refunded',
            wide: true,
            end: true,
            cell: (row) => Amount.format(row.deposit - row.spent),
          },
          { header: 'Spent', end: true, cell: (row) => Amount.format(row.spent) },
        ]}
      />
    </Card>
  )
}
