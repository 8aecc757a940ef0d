import { useMutation } from '@tanstack/react-query'
import { Store } from 'lucide-react'
import Link from 'next/link'
import type { ReactNode } from 'react'
import type { Address } from 'viem'
import type { OperatorPage } from '../../server/catalogue/operator.ts'
import type { Overview } from '../../server/hosting/dashboard/overview.ts'
import type { HostedView } from '../../server/hosting/services.ts'
import { Problems } from '../_catalogue/problems.tsx'
import { Liveness, priceLabel, Rating } from '../_catalogue/standing.tsx'
import { rpc } from '../_trpc/browser.tsx'
import { AmountButton } from '../_ui/amount-button.tsx'
import { Badge } from '../_ui/badge.tsx'
import { Button } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Empty } from '../_ui/empty.tsx'
import { TextField } from '../_ui/field.tsx'
import { percent, plural } from '../_ui/figures.ts'
import { Notice } from '../_ui/notice.tsx'
import { usePlans } from '../_wallet/transaction.tsx'
import { gasFor } from './costs.ts'
import { FormButton } from './form-button.tsx'

type Listed = OperatorPage['services'][number]

function perCall(price: bigint): string {
  return `${priceLabel(price)}${price > 0n ? ' a call' : ''}`
}

function Row(props: {
  title: ReactNode
  details: ReactNode[]
  actions: ReactNode
  children?: ReactNode
}): ReactNode {
  return (
    <li className="flex flex-col gap-3 p-4 sm:px-5">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-3">
        <div className="min-w-0 flex-1 basis-64">
          <h3 className="wrap-anywhere flex flex-wrap items-center gap-2 font-semibold">{props.title}</h3>
          <p className="wrap-anywhere mt-1 flex flex-wrap gap-x-4 gap-y-0.5 text-[13px] text-muted">
            {props.details.filter(Boolean).map((detail, place) => (
              <span key={place}>{detail}</span>
            ))}
          </p>
        </div>
        <div className="flex flex-wrap gap-2">{props.actions}</div>
      </div>
      {props.children}
    </li>
  )
}

function DeleteButton(props: { overview: Overview; service: HostedView; isActive: boolean }): ReactNode {
  const { overview, service, isActive } = props
  const transact = usePlans(() => import('./plans.tsx'))
  const rest = overview.hosted?.services.filter(({ id }) => id !== service.id) ?? []
  const isLast = rest.every(({ serviceId }) => serviceId === null && service.serviceId !== null)
  if (overview.hosted?.goal === 'deleted') return <Badge tone="warn">Being deleted</Badge>
  return (
    <Button
      small
      variant="danger"
      onClick={() => transact(({ deletePlan }) => deletePlan(service, isActive, isLast))}
    >
      Delete
    </Button>
  )
}

function ListedRow({ service, overview }: { service: Listed; overview: Overview }): ReactNode {
  const { hosted: node, hostUrl, operator } = overview
  const transact = usePlans(() => import('./plans.tsx'))
  const hosted = node?.services.find(({ serviceId }) => serviceId === service.id)
  const isDeleted = !hosted && hostUrl !== null && service.endpoint.startsWith(`${hostUrl}/n/`)
  // While the hosted key is the hot key, no other node could redeem what this listing sold.
  const cannotSettle = hosted ? node?.goal === 'deleted' : node !== null && node.hotKey === operator?.hotKey
  return (
    <Row
      title={
        <>
          <Link href={`/services/${service.id}`} className="hover:underline">
            {service.name}
          </Link>
          {isDeleted && !service.active ? <Badge>Deleted</Badge> : <Liveness service={service} />}
          {hosted && <Badge tone="accent">Hosted</Badge>}
        </>
      }
      details={[
        perCall(service.price),
        <Rating key="rating" service={service} />,
        plural(service.calls, 'paid call'),
        service.listed && service.uptime !== null && `${percent(service.uptime)} up`,
        hosted && `From ${hosted.label}`,
      ]}
      actions={
        <>
          {!isDeleted && (
            <AmountButton
              small
              ask={{
                title: 'Reprice',
                description: 'What will one call cost?',
                onAmount: (price) => transact(({ pricePlan }) => pricePlan(service, price)),
              }}
            >
              Reprice
            </AmountButton>
          )}
          {(service.active || !(isDeleted || cannotSettle)) && (
            <Button small onClick={() => transact(({ activePlan }) => activePlan(service, !service.active))}>
              {service.active ? 'Pause' : 'Resume'}
            </Button>
          )}
          {hosted && !hosted.isPack && (
            <FormButton
              title="Replace key"
              description={`For ${hosted.label}. It is kept encrypted, and never shown again.`}
              confirm="Replace"
              save={(field) => rpc.hosting.replaceKey.mutate({ id: hosted.id, key: field('key') })}
            >
              <TextField label="New key" name="key" type="password" autoComplete="off" required />
            </FormButton>
          )}
          {hosted && <DeleteButton overview={overview} service={hosted} isActive={service.active} />}
        </>
      }
    >
      {(!isDeleted || service.active) && <Problems subject="It" problems={service.problems} />}
      {hosted?.problem && (
        <Notice tone="warn" title="Its upstream is down, so its calls fail free of charge">
          {hosted.problem}
        </Notice>
      )}
      {hosted && hosted.endpoint !== service.endpoint && node?.goal === 'serving' && (
        <Notice
          tone="warn"
          title="Its listing leads somewhere else"
          action={
            <Button
              small
              onClick={() => transact(({ endpointPlan }) => endpointPlan(service, hosted.endpoint))}
            >
              Point it at the hosted node
            </Button>
          }
        >
          Buyers are sent to {service.endpoint}, not to your hosted node.
        </Notice>
      )}
    </Row>
  )
}

function DraftRow({ service, overview }: { service: HostedView; overview: Overview }): ReactNode {
  const { hosted, operator, minimumStake } = overview
  const transact = usePlans(() => import('./plans.tsx'))
  const finishing = useMutation({
    async mutationFn(hotKey: Address) {
      const missing = minimumStake - (operator?.stake ?? 0n)
      const costs = { stake: missing > 0n ? missing : 0n, gas: await gasFor(hotKey) }
      await transact(({ publishPlan }) => publishPlan(service, costs, async () => ({ hotKey, service })))
    },
  })
  return (
    <Row
      title={
        <>
          {service.name} <Badge>Not listed yet</Badge>
        </>
      }
      details={[perCall(service.price), `From ${service.label}`]}
      actions={
        <>
          {hosted?.goal === 'serving' && (
            <Button
              small
              variant="primary"
              busy={finishing.isPending}
              onClick={() => finishing.mutate(hosted.hotKey)}
            >
              Finish listing
            </Button>
          )}
          <DeleteButton overview={overview} service={service} isActive={false} />
        </>
      }
    >
      {finishing.error && <Notice tone="bad">{finishing.error.message}</Notice>}
    </Row>
  )
}

export function ServiceList({ overview }: { overview: Overview }): ReactNode {
  const listed = overview.operator?.services ?? []
  const drafts = (overview.hosted?.services ?? []).filter(
    ({ serviceId, endpoint }) =>
      serviceId === null && !listed.some((service) => service.endpoint === endpoint),
  )
  return (
    <Card title="Services" flush>
      {listed.length + drafts.length === 0 ? (
        <Empty icon={Store} title="You have listed nothing" />
      ) : (
        <ul className="divide-y">
          {drafts.map((service) => (
            <DraftRow key={service.id} service={service} overview={overview} />
          ))}
          {listed.map((service) => (
            <ListedRow key={service.id} service={service} overview={overview} />
          ))}
        </ul>
      )}
    </Card>
  )
}
