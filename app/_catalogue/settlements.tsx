import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Settlement } from '../../server/catalogue/activity.ts'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { count } from '../_ui/figures.ts'
import { Hash } from '../_ui/hash.tsx'
import { Table } from '../_ui/table.tsx'
import { Time } from '../_ui/time.tsx'

export function Settlements({ settlements }: { settlements: Settlement[] }): ReactNode {
  return (
    <Card title="Recent settlements" flush>
      <Table
        label="Recent settlements"
        rows={settlements}
        rowKey={(row) => row.sessionId}
        empty={
          <Empty title="Nothing has been settled yet">
            A session shows here once its last voucher is redeemed.
          </Empty>
        }
        columns={[
          { header: 'When', cell: (row) => <Time value={row.at} /> },
          {
            header: 'Payer',
            wide: true,
            cell: (row) => <Hash value={row.client} label="the payer's address" />,
          },
          {
            header: 'Transaction',
            wide: true,
            cell: (row) => <Hash value={row.txHash} label="the transaction's hash" />,
          },
          { header: 'Calls', end: true, cell: (row) => count(row.calls) },
          { header: 'Paid', end: true, cell: (row) => Amount.format(row.spent) },
          { header: 'Rating', end: true, cell: (row) => row.score ?? '–' },
        ]}
      />
    </Card>
  )
}
