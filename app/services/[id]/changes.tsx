import type { ReactNode } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import type { ServicePage } from '../../../server/catalogue/service.ts'
import { Card } from '../../_ui/card.tsx'
import { Snippet } from '../../_ui/snippet.tsx'
import { Time } from '../../_ui/time.tsx'

type Change = ServicePage['changes'][number]

const headlines: Record<Change['kind'], string> = {
  added: 'was added',
  removed: 'was removed',
  description: 'has a new description',
  schema: 'has a new schema',
  price: 'The price changed',
  endpoint: 'The endpoint changed',
}

function Entry({ change: { tool, kind, before, after, at } }: { change: Change }): ReactNode {
  return (
    <li className="py-2.5 first:pt-0 last:pb-0">
      <div className="flex justify-between gap-4">
        <p className="min-w-0">
          {tool !== null && <code className="font-medium">{tool} </code>}
          {headlines[kind]}
          {kind === 'price' &&
            ` from ${Amount.format(BigInt(before ?? 0))} to ${Amount.format(BigInt(after ?? 0))}`}
        </p>
        <span className="shrink-0 text-[13px] text-muted">
          <Time value={at} />
        </span>
      </div>
      {kind !== 'price' && before !== null && after !== null && (
        <details className="mt-1 text-[13px]">
          <summary className="w-fit text-muted">Before and after</summary>
          <div className="mt-2 grid grid-cols-1 gap-2">
            <Snippet label="what it was" wrap>
              {before}
            </Snippet>
            <Snippet label="what it is now" wrap>
              {after}
            </Snippet>
          </div>
        </details>
      )}
    </li>
  )
}

export function Changes({ changes }: { changes: Change[] }): ReactNode {
  return (
    <Card
      title="Changes"
      description="What the seller has changed since listing. A session keeps the price at which it opened."
    >
      {changes.length === 0 ? (
        <p className="text-muted">Nothing so far.</p>
      ) : (
        <ol className="divide-y">
          {changes.map((change) => (
            <Entry key={`${change.at.getTime()} ${change.kind} ${change.tool}`} change={change} />
          ))}
        </ol>
      )}
    </Card>
  )
}
