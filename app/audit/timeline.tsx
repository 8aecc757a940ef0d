'use client'

import { useQuery } from '@tanstack/react-query'
import { clsx } from 'clsx'
import { Ban, ChevronDown, type LucideIcon, ShieldOff, Signature, Zap } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { printable } from '../../sdk/protocol/Refusal.ts'
import type { SessionFacts } from '../../server/delegations/money.ts'
import { useSite } from '../_shell/site.tsx'
import { useTRPC } from '../_trpc/browser.tsx'
import { Badge, type Tone, tones } from '../_ui/badge.tsx'
import { count, plural } from '../_ui/figures.ts'
import { shorten } from '../_ui/hash.tsx'
import { Loaded, ShowMore } from '../_ui/loaded.tsx'
import { Notice } from '../_ui/notice.tsx'
import { CallLinks } from './call-links.tsx'
import type { Call } from './happening.ts'
import { isOnChain, settlementOf } from './settlement.ts'
import type { Trail, TrailEvent } from './trail.ts'

const pageSize = 50
const rowClass = 'flex items-start gap-3 px-4 py-3 sm:px-5'

interface Line {
  event: TrailEvent
  icon: LucideIcon
  tone: Tone
  title: string
  detail?: string
  /** Whose word its time rests on. */
  basis: string
  children?: ReactNode
}

function Summary({
  event: { at, verdict },
  icon: Icon,
  tone,
  title,
  detail,
  basis,
  children,
}: Line): ReactNode {
  const time = new Date(at).toISOString()
  return (
    <>
      <span
        className={clsx(
          'grid size-7 shrink-0 place-items-center rounded-full',
          tones[verdict ? 'bad' : tone],
        )}
      >
        <Icon className="size-3.5" />
      </span>
      <span className="flex min-w-0 flex-1 flex-wrap items-center justify-between gap-x-4 gap-y-1.5">
        <span className="min-w-0 flex-1 basis-64">
          <span className="wrap-anywhere line-clamp-2">
            <span className="font-medium">{printable(title)}</span>{' '}
            <span className="text-muted">{detail && printable(detail)}</span>
          </span>
          <span className="block text-muted text-xs">
            <time dateTime={time}>{time.replace('T', ' ').slice(0, 19)} UTC</time> · {basis}
          </span>
        </span>
        <span className="flex flex-wrap items-center gap-1.5 empty:hidden">
          {verdict && <Badge tone="bad">{verdict === 'unjudged' ? 'Not verified' : verdict.code}</Badge>}
          {children}
        </span>
      </span>
    </>
  )
}

interface CallProps {
  event: TrailEvent & Call
  /** Undefined until they have been looked up. */
  sessions: SessionFacts[] | undefined
  isUnchecked: boolean
}

function CallRow({ event, sessions, isUnchecked }: CallProps): ReactNode {
  const { deployment } = useSite()
  const [isOpen, setOpen] = useState(false)
  const { verdict, voucher, anchor, outcome, tool, server } = event
  const session = sessions?.find(({ id }) => id === voucher?.sessionId)
  const settlement = sessions && !verdict ? settlementOf(deployment, event, session) : undefined
  const place =
    settlement?.session && settlement.session.endpoint === server ? settlement.session.serviceName : server
  return (
    <details className="group" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className={clsx(rowClass, '-outline-offset-2 list-none hover:bg-page')}>
        <Summary
          event={event}
          icon={Zap}
          tone="accent"
          title={tool ?? event.action.scope_exercised.slice(0, 200)}
          detail={place && `on ${place}`}
          basis={anchor?.status === 'confirmed' ? `anchored in block ${count(anchor.height)}` : 'claimed'}
        >
          {settlement?.cost !== undefined && (
            <span className="mr-1 font-medium">{Amount.format(settlement.cost)}</span>
          )}
          {!verdict &&
            (isUnchecked ? <Badge tone="warn">Unchecked</Badge> : <Badge tone="good">Verified</Badge>)}
          {voucher && !voucher.signer && <Badge tone="warn">Voucher unchecked</Badge>}
          {outcome === 'unknown' && <Badge tone="warn">No answer</Badge>}
          {settlement && <Badge tone={settlement.tone}>{settlement.status}</Badge>}
        </Summary>
        <ChevronDown className="mt-2.5 size-4 shrink-0 text-muted group-open:rotate-180" />
      </summary>
      {isOpen && (
        <div className="flex flex-col gap-3 px-4 pt-1 pb-4 sm:px-5">
          {typeof verdict === 'object' && (
            <Notice tone="bad">
              <span className="wrap-anywhere">{verdict.message}</span>
            </Notice>
          )}
          <CallLinks call={event} settlement={settlement} />
        </div>
      )}
    </details>
  )
}

function lineOf(event: Exclude<TrailEvent, Call>): Line {
  if (event.type === 'refusal') {
    const detail = `with ${event.code}, at no charge`
    return {
      event,
      icon: Ban,
      tone: 'warn',
      title: 'A call was refused',
      detail,
      basis: 'claimed by the log, unsigned',
    }
  }
  if (event.type === 'revocation') {
    const detail = `by ${shorten(event.signer)}${event.reason && `: “${event.reason}”`}`
    return { event, icon: ShieldOff, tone: 'bad', title: 'Revoked', detail, basis: 'claimed' }
  }
  const detail = `by ${shorten(event.principal)} to ${shorten(event.agent)}, as ${shorten(event.id)}`
  const title = event.isSub ? 'Sub-delegated' : 'Granted'
  return { event, icon: Signature, tone: 'good', title, detail, basis: 'its claimed start' }
}

function Page({ events, isUnchecked }: { events: TrailEvent[]; isUnchecked: boolean }): ReactNode {
  const { deployment } = useSite()
  const vouchers = events.flatMap((event) => (event.type === 'call' && event.voucher) || [])
  const named = vouchers.filter((voucher) => isOnChain(deployment, voucher)).map(({ sessionId }) => sessionId)
  const ids = [...new Set(named)].filter((id) => id < 2n ** 63n)
  const sessions = useQuery(
    useTRPC().delegations.sessions.queryOptions(
      { ids },
      {
        refetchInterval: ({ state: { data } }) =>
          data?.filter(({ status }) => status !== 'open').length === ids.length ? false : 4000,
      },
    ),
  )
  return (
    <>
      {sessions.error && !sessions.data && (
        <li className="p-4">
          <Loaded query={sessions}>{() => null}</Loaded>
        </li>
      )}
      {events.map((event) =>
        event.type === 'call' ? (
          <li key={event.ordinal}>
            <CallRow event={event} sessions={sessions.data} isUnchecked={isUnchecked} />
          </li>
        ) : (
          <li key={'id' in event ? event.id : event.ordinal} className={rowClass}>
            <Summary {...lineOf(event)} />
          </li>
        ),
      )}
    </>
  )
}

export function Timeline({ trail: { events, omitted, unchecked } }: { trail: Trail }): ReactNode {
  const [pages, setPages] = useState(1)
  const starts = Array.from({ length: pages }, (_, page) => page * pageSize)
  const hasNextPage = pages * pageSize < events.length
  return (
    <>
      <ol aria-label="Timeline" className="divide-y overflow-hidden rounded-b-xl">
        {starts.map((start) => (
          <Page key={start} events={events.slice(start, start + pageSize)} isUnchecked={!!unchecked} />
        ))}
      </ol>
      <ShowMore
        query={{ hasNextPage, isFetchingNextPage: false, fetchNextPage: () => setPages(pages + 1) }}
      />
      {omitted > 0 && (
        <p className="border-t p-3 text-center text-muted text-xs">
          It lists the latest {count(events.length)}. {plural(omitted, 'earlier record')} went through the
          same checks.
        </p>
      )}
    </>
  )
}
