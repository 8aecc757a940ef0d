import { useInfiniteQuery, useMutation, useQueryClient } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Card as Listed } from '../../server/catalogue/card.ts'
import type { Activity } from '../../server/hosting/dashboard/activity.ts'
import type { OpenSession, Settling } from '../../server/hosting/dashboard/sessions.ts'
import { rpc, useTRPC } from '../_trpc/browser.tsx'
import { Button } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { Hash } from '../_ui/hash.tsx'
import { Loaded, ShowMore } from '../_ui/loaded.tsx'
import { Notice } from '../_ui/notice.tsx'
import { NameCell, Table } from '../_ui/table.tsx'
import { Time } from '../_ui/time.tsx'
import { usePlans } from '../_wallet/transaction.tsx'

const outcomes: Record<Settling, string> = {
  settled: 'It is settled, and your share is in your wallet.',
  sent: 'Your node is settling it. It leaves this list once the chain has confirmed.',
  requested:
    'Your node will settle it once it has been idle for a moment. Connect the node to settle at once.',
}

export function OpenSessions(props: { services: Listed[]; activity: Activity | undefined }): ReactNode {
  const { services, activity } = props
  const [queries, transact] = [useQueryClient(), usePlans(() => import('./plans.tsx'))]
  const list = useInfiniteQuery(
    useTRPC().operate.sessions.infiniteQueryOptions(
      {},
      { getNextPageParam: ({ next }) => next, refetchInterval: 5000 },
    ),
  )
  const settling = useMutation({
    mutationFn: (id: bigint) => rpc.operate.settle.mutate({ id }),
    onSuccess: () =>
      rpc.wallet.awaitIndex.query().then(
        () => queries.invalidateQueries(),
        () => {},
      ),
  })

  function served({ id }: OpenSession): string {
    const amount = activity?.served.get(id)
    return amount === undefined ? '–' : Amount.format(amount)
  }
  function actions({ id, deposit, isExpired }: OpenSession): ReactNode {
    return (
      <span className="inline-flex gap-2">
        {isExpired && !activity?.served.get(id) && (
          <Button small onClick={() => transact(({ refundPlan }) => refundPlan(id, deposit))}>
            Refund
          </Button>
        )}
        <Button
          small
          busy={settling.isPending && settling.variables === id}
          onClick={() => settling.mutate(id)}
        >
          Settle now
        </Button>
      </span>
    )
  }

  return (
    <Card
      title="Open sessions"
      description="A node settles each by itself, once it is idle and before it expires."
      flush
    >
      {(settling.error || settling.data) && (
        <div className="border-b p-3">
          <Notice tone={settling.error ? 'bad' : 'good'} title={`Session ${settling.variables}`}>
            {settling.error?.message ?? (settling.data && outcomes[settling.data])}
          </Notice>
        </div>
      )}
      <Loaded query={list}>
        {({ pages }) => (
          <Table
            label="Open sessions"
            rows={pages.flatMap(({ sessions }) => sessions)}
            rowKey={(row) => row.id}
            empty={<Empty title="No session is open">One opens when a buyer makes a first call.</Empty>}
            columns={[
              {
                header: 'Service',
                cell: ({ serviceId }) => (
                  <NameCell href={`/services/${serviceId}`}>
                    {services.find(({ id }) => id === serviceId)?.name ?? `Service ${serviceId}`}
                  </NameCell>
                ),
              },
              {
                header: 'Buyer',
                wide: true,
                cell: (row) => <Hash value={row.client} label="the buyer's address" />,
              },
              {
                header: 'Expires',
                wide: true,
                cell: (row) => (row.isExpired ? 'Expired' : <Time value={row.expiresAt} />),
              },
              { header: 'Deposit', wide: true, end: true, cell: (row) => Amount.format(row.deposit) },
              { header: 'Served', end: true, cell: served },
              { header: 'Action', end: true, cell: actions },
            ]}
          />
        )}
      </Loaded>
      <ShowMore query={list} />
    </Card>
  )
}
