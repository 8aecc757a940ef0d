import { clsx } from 'clsx'
import { Ban, Check, Hand, LoaderCircle, LogIn, type LucideIcon, Search, Sparkles, X } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import * as Amount from '../../../../sdk/protocol/Amount.ts'
import type { RunUpdate, StepView } from '../../../../server/agents/run-view.ts'
import { priceLabel, Rating } from '../../../_catalogue/standing.tsx'
import { type Tone, tones } from '../../../_ui/badge.tsx'
import { Card } from '../../../_ui/card.tsx'
import { milliseconds, plural } from '../../../_ui/figures.ts'
import { Snippet } from '../../../_ui/snippet.tsx'
import { CallBody, ToolTitle } from './call.tsx'

const marks: Record<StepView['state'], [LucideIcon, Tone, string]> = {
  asking: [Hand, 'warn', 'Waiting for you'],
  approved: [LoaderCircle, 'accent', 'Approved'],
  declined: [Ban, 'neutral', 'Declined'],
  running: [LoaderCircle, 'accent', 'Under way'],
  done: [Check, 'good', 'Done'],
  failed: [X, 'bad', 'Failed'],
  refused: [Ban, 'warn', 'Refused'],
}

interface EntryProps {
  mark: [LucideIcon, Tone, string]
  title: ReactNode
  figures?: ReactNode
  children?: ReactNode
}

function Entry({ mark: [Icon, tone, label], title, figures, children }: EntryProps): ReactNode {
  return (
    <li className="group relative flex gap-3 pb-5 last:pb-0">
      <span className="absolute top-8 bottom-1 left-3.5 w-px bg-line group-last:hidden" />
      <span className={clsx('grid size-7 shrink-0 place-items-center rounded-full', tones[tone])}>
        <Icon
          role="img"
          aria-label={label}
          className={clsx('size-3.5', Icon === LoaderCircle && 'motion-safe:animate-spin')}
        />
      </span>
      <div className="flex min-w-0 flex-1 flex-col gap-2 pt-1">
        <div className="flex items-baseline justify-between gap-3">
          <div className="wrap-anywhere min-w-0 font-medium">{title}</div>
          <div className="flex shrink-0 items-baseline gap-3 text-[13px]">{figures}</div>
        </div>
        {children}
      </div>
    </li>
  )
}

/** An update brings only the steps that changed, and only those are drawn again. */
const StepEntry = memo(function StepEntry({ runId, step }: { runId: string; step: StepView }): ReactNode {
  const { state, cost, detail } = step
  const took = detail.took !== undefined && (
    <span className="text-muted max-sm:hidden">{milliseconds(detail.took)}</span>
  )
  const markOf = (icon: LucideIcon): EntryProps['mark'] =>
    state === 'done' ? [icon, 'neutral', 'Done'] : marks[state]
  if (detail.kind === 'model') {
    const tokens = !!detail.tokens && <span className="text-muted">{plural(detail.tokens, 'token')}</span>
    return (
      <Entry
        mark={markOf(Sparkles)}
        title={state === 'running' ? 'The model is working' : "The model's turn"}
        figures={
          <>
            {took}
            {tokens}
          </>
        }
      >
        {detail.text && <p className="whitespace-pre-wrap text-[13px] text-muted">{detail.text}</p>}
      </Entry>
    )
  }
  if (detail.kind === 'search') {
    return (
      <Entry mark={markOf(Search)} title={`Search for “${detail.query}”`} figures={took}>
        {state === 'done' && detail.found.length === 0 && (
          <p className="text-[13px] text-muted">It found nothing that it may use.</p>
        )}
        {detail.found.map((offer) => (
          <p
            key={`${offer.serviceId} ${offer.name}`}
            className="flex flex-wrap items-center gap-x-3 text-[13px]"
          >
            <span className="wrap-anywhere min-w-0">
              <ToolTitle name={offer.name} offer={offer} />
            </span>
            <span>{priceLabel(BigInt(offer.price))}</span>
            <Rating service={offer} />
          </p>
        ))}
      </Entry>
    )
  }
  const isPending = state === 'asking' || state === 'approved' || state === 'running'
  const charge =
    cost === 0n || state === 'declined'
      ? 'No charge'
      : `${state === 'failed' ? 'Up to ' : ''}${Amount.format(cost)}`
  const price = (
    <span className={state === 'done' && cost > 0n ? 'font-medium' : 'text-muted'}>
      {isPending ? priceLabel(cost) : charge}
    </span>
  )
  return (
    <Entry
      mark={marks[state]}
      title={<ToolTitle name={detail.name} offer={detail.offer} />}
      figures={
        <>
          {took}
          {price}
        </>
      }
    >
      <CallBody runId={runId} step={step} detail={detail} />
    </Entry>
  )
})

const waits: Partial<Record<RunUpdate['state'], string>> = {
  queued: 'Waiting for a worker',
  settling: 'Settling its sessions and rating the sellers',
}

export function Timeline({ run, input }: { run: RunUpdate; input: string }): ReactNode {
  const wait = waits[run.state]
  return (
    <Card title="Steps" description="Results are the sellers' own words.">
      <ol aria-label="Steps" className="[&_pre]:max-h-52">
        <Entry mark={[LogIn, 'neutral', 'Start']} title={input ? 'Input' : 'No input'}>
          {input && (
            <Snippet wrap label="the input">
              {input}
            </Snippet>
          )}
        </Entry>
        {run.steps.map((step) => (
          <StepEntry key={step.key} runId={run.id} step={step} />
        ))}
        {wait && <Entry mark={marks.running} title={wait} />}
      </ol>
    </Card>
  )
}
