import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { api, requestContext } from '../_trpc/server.ts'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { count } from '../_ui/figures.ts'
import { shorten } from '../_ui/hash.tsx'
import { Pager, pageOf, type SearchParams, toQuery } from '../_ui/pager.tsx'
import { Screen } from '../_ui/screen.tsx'
import { NameCell, Table } from '../_ui/table.tsx'
import { SignedOut } from '../_wallet/signed-out.tsx'
import { DelegateButton } from './delegate-button.tsx'
import { Positions } from './positions.tsx'

export const metadata: Metadata = { title: 'Stake' }

export default async function StakePage(props: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  const query = toQuery(await props.searchParams)
  const [{ user }, { operators, pages }] = await Promise.all([
    requestContext(),
    api.catalogue.operators({ page: pageOf(query) }),
  ])
  return (
    <Screen
      title="Stake"
      description="Back an operator with USDC, and share in what buyers pay it. Its delegators divide their part of each settlement by stake."
    >
      {user ? (
        <Positions />
      ) : (
        <SignedOut title="Sign in to see your stake">
          Stake starts to earn after one to two days, and takes a day to unbond.
        </SignedOut>
      )}
      <Card title="Operators" description="Those with the most behind them first." flush>
        <Table
          label="Operators"
          rows={operators}
          rowKey={(row) => row.address}
          empty={<Empty title="No operator is staked" />}
          columns={[
            {
              header: 'Operator',
              cell: (row) => (
                <NameCell href={`/operators/${row.address}`}>{row.name ?? shorten(row.address)}</NameCell>
              ),
            },
            { header: 'Services', wide: true, end: true, cell: (row) => count(row.serviceCount) },
            { header: 'Settled', wide: true, end: true, cell: (row) => Amount.format(row.revenue) },
            { header: 'Own stake', wide: true, end: true, cell: (row) => Amount.format(row.stake) },
            { header: 'Delegators', wide: true, end: true, cell: (row) => count(row.delegatorCount) },
            { header: 'Delegated', end: true, cell: (row) => Amount.format(row.delegated) },
            {
              header: 'Action',
              end: true,
              cell: (row) => <DelegateButton address={row.address} name={row.name} />,
            },
          ]}
        />
      </Card>
      <Pager query={query} pages={pages} />
    </Screen>
  )
}
