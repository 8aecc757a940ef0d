import { Receipt } from 'lucide-react'
import type { ReactNode } from 'react'
import * as Amount from '../../../../sdk/protocol/Amount.ts'
import type { BillLine } from '../../../../server/agents/settlement.ts'
import { Badge } from '../../../_ui/badge.tsx'
import { Card } from '../../../_ui/card.tsx'
import { Empty } from '../../../_ui/empty.tsx'
import { plural } from '../../../_ui/figures.ts'
import { Hash } from '../../../_ui/hash.tsx'
import { Notice } from '../../../_ui/notice.tsx'
import { type Column, NameCell, Table } from '../../../_ui/table.tsx'
import { Time } from '../../../_ui/time.tsx'

const unspent = ({ deposit, paid }: BillLine): string => Amount.format(BigInt(deposit) - BigInt(paid))

const columns: Column<BillLine>[] = [
  {
    header: 'Seller',
    cell: ({ serviceId, serviceName }) => <NameCell href={`/services/${serviceId}`}>{serviceName}</NameCell>,
  },
  { header: 'Session', wide: true, cell: ({ sessionId }) => sessionId },
  {
    header: 'Settlement',
    wide: true,
    cell: ({ txHash, heldUntil }) =>
      heldUntil ? (
        <Badge tone="warn">Held</Badge>
      ) : txHash ? (
        <Hash value={txHash} label="the transaction's hash" />
      ) : (
        'Closed'
      ),
  },
  {
    header: 'Calls',
    wide: true,
    cell: ({ paid, price, failures }) =>
      `${plural(BigInt(paid) / BigInt(price), 'call')}${failures > 0 ? `, ${failures} failed` : ''}`,
  },
  { header: 'Score', end: true, cell: ({ score }) => score ?? <span className="text-muted">None</span> },
  { header: 'Returned', end: true, wide: true, cell: (line) => (line.heldUntil ? 'Not yet' : unspent(line)) },
  {
    header: 'Paid',
    end: true,
    cell: ({ paid }) => <span className="font-medium">{Amount.format(BigInt(paid))}</span>,
  },
]

export function Bill({ lines }: { lines: BillLine[] }): ReactNode {
  const total = lines.reduce((sum, { paid }) => sum + BigInt(paid), 0n)
  return (
    <>
      {lines.map(
        (line) =>
          line.heldUntil && (
            <Notice key={line.sessionId} tone="warn" title={`${line.serviceName} has not settled`}>
              It holds {unspent(line)} of your deposit. The agent keeps asking, and takes it back{' '}
              <Time value={new Date(line.heldUntil)} /> at the latest.
            </Notice>
          ),
      )}
      <Card
        flush
        title="Bill"
        description="As the chain has it. A score, out of 100, is for how reliably and quickly the seller answered."
      >
        <Table
          label="Bill"
          columns={columns}
          rows={lines}
          rowKey={({ sessionId }) => sessionId}
          empty={<Empty icon={Receipt} title="It paid for nothing" />}
        />
        {lines.length > 0 && (
          <dl className="flex justify-between border-t px-4 py-3 font-semibold sm:px-5">
            <dt>Total</dt>
            <dd>{Amount.format(total)}</dd>
          </dl>
        )}
      </Card>
    </>
  )
}
