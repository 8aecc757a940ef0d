import type { Metadata } from 'next'
import { notFound } from 'next/navigation'
import { cache, type ReactNode } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import * as Deployment from '../../../sdk/protocol/Deployment.ts'
import type { OperatorPage as Operator } from '../../../server/catalogue/operator.ts'
import { Problems } from '../../_catalogue/problems.tsx'
import { SellerLinks } from '../../_catalogue/seller-links.tsx'
import { Settlements } from '../../_catalogue/settlements.tsx'
import { Liveness, priceLabel, Rating } from '../../_catalogue/standing.tsx'
import { api } from '../../_trpc/server.ts'
import { Card } from '../../_ui/card.tsx'
import { Chart } from '../../_ui/chart.tsx'
import { Empty } from '../../_ui/empty.tsx'
import { Facts } from '../../_ui/facts.tsx'
import { count, percent, plural } from '../../_ui/figures.ts'
import { Hash, shorten } from '../../_ui/hash.tsx'
import { Monogram } from '../../_ui/monogram.tsx'
import { Pager, pageOf, type SearchParams, toQuery } from '../../_ui/pager.tsx'
import { Screen } from '../../_ui/screen.tsx'
import { Stat, Stats } from '../../_ui/stats.tsx'
import { NameCell, Table } from '../../_ui/table.tsx'
import { Time } from '../../_ui/time.tsx'
import { DelegateButton } from '../../stake/delegate-button.tsx'

interface Props {
  params: Promise<{ address: string }>
  searchParams: Promise<SearchParams>
}

const find = cache(async (text: string, page: number): Promise<Operator> => {
  const { data: address } = Deployment.address.safeParse(text)
  return (address && (await api.catalogue.operator({ address, page }))) || notFound()
})

async function load({ params, searchParams }: Props): Promise<Operator> {
  return find((await params).address, pageOf(toQuery(await searchParams)))
}

export async function generateMetadata(props: Props): Promise<Metadata> {
  const { name, address } = await load(props)
  return { title: name ?? shorten(address) }
}

function Services({ services }: Pick<Operator, 'services'>): ReactNode {
  return (
    <Card title="Services" flush>
      <Table
        label="Services"
        rows={services}
        rowKey={(row) => row.id}
        empty={<Empty title="It has registered no service" />}
        columns={[
          {
            header: 'Service',
            cell: (row) => <NameCell href={`/services/${row.id}`}>{row.name}</NameCell>,
          },
          { header: 'Status', cell: (row) => <Liveness service={row} /> },
          { header: 'Rating', wide: true, cell: (row) => <Rating service={row} /> },
          { header: 'Tools', wide: true, end: true, cell: (row) => count(row.toolCount) },
          {
            header: 'Uptime',
            wide: true,
            end: true,
            cell: (row) => (row.uptime === null ? '–' : percent(row.uptime)),
          },
          { header: 'Paid calls', wide: true, end: true, cell: (row) => count(row.calls) },
          { header: 'Price', end: true, cell: (row) => priceLabel(row.price) },
        ]}
      />
    </Card>
  )
}

export default async function OperatorPage(props: Props): Promise<ReactNode> {
  const operator = await load(props)
  const { address, services, days } = operator
  const name = operator.name ?? shorten(address)
  return (
    <Screen
      icon={<Monogram name={name} seed={BigInt(address)} large />}
      title={name}
      description={operator.summary}
      action={operator.active && <DelegateButton address={address} name={operator.name} />}
    >
      {services.map((service) => (
        <Problems
          key={service.id}
          subject={service.name}
          problems={service.problems.filter(({ effect }) => effect !== 'note').slice(0, 1)}
        />
      ))}
      <Stats>
        <Stat label="Own stake" note={operator.active ? undefined : 'Below the minimum'}>
          {Amount.format(operator.stake)}
        </Stat>
        <Stat label="Delegated" note={plural(operator.delegatorCount, 'delegator')}>
          {Amount.format(operator.delegated)}
        </Stat>
        <Stat label="Paid calls" note={`On ${plural(operator.serviceCount, 'service')}`}>
          {count(operator.calls)}
        </Stat>
        <Stat label="Settled" note="Before the split">
          {Amount.format(operator.revenue)}
        </Stat>
      </Stats>
      <Services services={services} />
      <Pager query={toQuery(await props.searchParams)} pages={operator.pages} />
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-3">
        <div className="grid grid-cols-1 lg:col-span-2">
          <Card title="Revenue" description="Settled, over 30 days">
            <Chart
              label="Revenue"
              kind="bars"
              unit="dollars"
              step="day"
              points={days.map(({ day, revenue }) => ({ at: day, value: Number(revenue) }))}
            />
          </Card>
        </div>
        <Card title="Identity" description="The name is its own claim. The addresses are the chain's.">
          <Facts
            facts={{
              'Paid at': <Hash value={address} label="the operator's address" />,
              'Settles with': <Hash value={operator.hotKey} label="its hot key's address" />,
              Registered: <Time value={operator.createdAt} />,
            }}
          />
          <SellerLinks links={operator.links} />
        </Card>
      </div>
      <Settlements settlements={operator.settlements} />
      {operator.delegators.length > 0 && (
        <Card title="Largest delegators" flush>
          <Table
            label="Largest delegators"
            rows={operator.delegators}
            rowKey={(row) => row.address}
            columns={[
              {
                header: 'Delegator',
                cell: (row) => <Hash value={row.address} label="the delegator's address" />,
              },
              { header: 'Stake', end: true, cell: (row) => Amount.format(row.amount) },
            ]}
          />
        </Card>
      )}
    </Screen>
  )
}
