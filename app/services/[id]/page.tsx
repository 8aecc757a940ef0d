import type { Metadata } from 'next'
import Link from 'next/link'
import { notFound } from 'next/navigation'
import { cache, type ReactNode } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import * as Wire from '../../../sdk/protocol/Wire.ts'
import type { ServicePage as Service } from '../../../server/catalogue/service.ts'
import { Problems } from '../../_catalogue/problems.tsx'
import { SellerLinks } from '../../_catalogue/seller-links.tsx'
import { Settlements } from '../../_catalogue/settlements.tsx'
import { categoryLabel, Liveness, priceLabel } from '../../_catalogue/standing.tsx'
import { parametersOf } from '../../_tools/parameters.ts'
import { api } from '../../_trpc/server.ts'
import { ButtonLink } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { CopyButton } from '../../_ui/copy-button.tsx'
import { Facts } from '../../_ui/facts.tsx'
import { count, milliseconds, percent, plural } from '../../_ui/figures.ts'
import { shorten } from '../../_ui/hash.tsx'
import { Monogram } from '../../_ui/monogram.tsx'
import { Pager, pageOf, type SearchParams, toQuery } from '../../_ui/pager.tsx'
import { Screen } from '../../_ui/screen.tsx'
import { Stat, Stats } from '../../_ui/stats.tsx'
import { Time } from '../../_ui/time.tsx'
import { Activity } from './activity.tsx'
import { Changes } from './changes.tsx'
import { Playground } from './playground/playground.tsx'
import { Snippets } from './snippets.tsx'
import { ToolSearch, toolSearchOf } from './tool-search.tsx'
import { Tools } from './tools.tsx'

interface Props {
  params: Promise<{ id: string }>
  searchParams: Promise<SearchParams>
}

const read = cache(async (text: string, find: string, page: number): Promise<Service> => {
  const { data: id } = Wire.uint256.safeParse(text)
  return (id !== undefined && (await api.catalogue.service({ id, find, page }))) || notFound()
})

async function load({ params, searchParams }: Props): Promise<Service> {
  const query = toQuery(await searchParams)
  return read((await params).id, toolSearchOf(query), pageOf(query))
}

export async function generateMetadata(props: Props): Promise<Metadata> {
  const { name, summary } = await load(props)
  return { title: name, description: summary }
}

function Figures({ service }: { service: Service }): ReactNode {
  const { rating, uptime, latencyMs, failureRate } = service
  return (
    <Stats>
      <Stat label="Price" note="A failed call is free">
        {priceLabel(service.price)}
      </Stat>
      <Stat
        label="Rating"
        note={`${plural(service.ratings, 'rating')}, ${plural(service.payers, 'distinct payer')}`}
      >
        {rating === null ? '–' : `${Math.round(rating)} / 100`}
      </Stat>
      <Stat label="Paid calls" note={`${Amount.format(service.revenue)} settled`}>
        {count(service.calls)}
      </Stat>
      <Stat
        label="Uptime"
        note={
          failureRate === null ? 'Of recent probes' : `${percent(failureRate)} of our agents' calls failed`
        }
      >
        {uptime === null ? '–' : percent(uptime)}
      </Stat>
      <Stat label="Latency" note="To list its tools">
        {latencyMs === null ? '–' : milliseconds(latencyMs)}
      </Stat>
    </Stats>
  )
}

function Listing({ service }: { service: Service }): ReactNode {
  const { address, name, stake, delegated } = service.operatorProfile
  return (
    <Card title="Listing">
      <Facts
        facts={{
          Operator: (
            <Link href={`/operators/${address}`} className="link">
              {name ?? shorten(address)}
            </Link>
          ),
          'Its stake': Amount.format(stake),
          'Delegated to it': Amount.format(delegated),
          Category: (
            <Link
              href={{ pathname: '/', query: { category: service.category } }}
              prefetch={false}
              className="link"
            >
              {categoryLabel(service.category)}
            </Link>
          ),
          'Service id': service.id.toString(),
          Listed: <Time value={service.createdAt} />,
          'Last probe': service.probedAt ? <Time value={service.probedAt} /> : undefined,
          Endpoint: (
            <span className="-my-1 flex items-center gap-0.5 font-mono font-normal text-xs">
              <span className="truncate" title={service.endpoint}>
                {service.endpoint}
              </span>
              <CopyButton text={service.endpoint} label="the endpoint" />
            </span>
          ),
        }}
      />
      <SellerLinks links={service.links} />
    </Card>
  )
}

export default async function ServicePage(props: Props): Promise<ReactNode> {
  const service = await load(props)
  const { id, name, price, tools } = service
  const query = toQuery(await props.searchParams)
  const forms = tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    parameters: parametersOf(inputSchema),
  }))
  return (
    <Screen
      icon={<Monogram name={name} seed={id} large />}
      title={name}
      description={service.summary}
      action={
        <div className="flex items-center gap-3">
          <Liveness service={service} />
          <ButtonLink href="/connect">Use it from your agent</ButtonLink>
        </div>
      }
    >
      <Problems subject="This service" problems={service.problems} />
      <Figures service={service} />
      <ToolSearch service={service} text={toolSearchOf(query)} />
      <Playground key={`${id} ${price}`} offer={{ id, name, price }} tools={forms} />
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-3">
        <div className="flex flex-col gap-4 lg:col-span-2">
          <Tools tools={tools} hasOthers={service.toolNames.length > 0} />
          <Pager query={query} pages={service.toolPages} />
          {tools[0] && <Snippets service={service} tool={tools[0]} />}
        </div>
        <div className="flex flex-col gap-4">
          <Listing service={service} />
          <Changes changes={service.changes} />
        </div>
      </div>
      <Activity service={service} />
      <Settlements settlements={service.settlements} />
    </Screen>
  )
}
