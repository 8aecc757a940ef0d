'use client'

import Link from 'next/link'
import type { ReactNode } from 'react'
import type { SearchResult } from '../../server/catalogue/search.ts'
import { Badge } from '../_ui/badge.tsx'
import { milliseconds, percent } from '../_ui/figures.ts'
import { shorten } from '../_ui/hash.tsx'
import { Monogram } from '../_ui/monogram.tsx'
import { Liveness, priceLabel, Rating } from './standing.tsx'

/** A client component, so that the page carries 24 cards' data, and not their markup a second time. */
export function ServiceCard({ service }: { service: SearchResult['services'][number] }): ReactNode {
  const { id, name, price, tools, toolCount, latencyMs, failureRate } = service
  return (
    <li className="panel relative flex flex-col outline-accent outline-offset-2 hover:border-edge hover:shadow-sm has-focus-visible:outline-2">
      <div className="flex flex-1 flex-col gap-3 p-4">
        <div className="flex items-start gap-3">
          <Monogram name={name} seed={id} />
          <div className="min-w-0 flex-1">
            <h3 className="truncate font-semibold text-[15px] tracking-tight">
              <Link
                href={`/services/${id}`}
                prefetch={false}
                className="outline-none after:absolute after:inset-0"
              >
                {name}
              </Link>
            </h3>
            <p className="truncate text-muted text-xs">
              by {service.operatorName ?? shorten(service.operator)}
            </p>
          </div>
          <Liveness service={service} />
        </div>
        <p className="line-clamp-2 min-h-10 text-[13px] text-muted leading-5">
          {service.summary ?? tools[0]?.description}
        </p>
        <ul aria-label="Tools" className="flex flex-wrap gap-1">
          {tools.map((tool) => (
            <li key={tool.name} className="flex max-w-full">
              <Badge tone={tool.matches ? 'accent' : 'neutral'}>
                <code className="font-normal">{tool.name}</code>
              </Badge>
            </li>
          ))}
          {toolCount > tools.length && (
            <li className="px-1 py-0.5 text-muted text-xs">+{toolCount - tools.length} more</li>
          )}
        </ul>
      </div>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1 border-t border-dashed px-4 py-3 text-xs">
        <p className="mr-auto min-w-0 truncate text-muted">
          <span className="font-semibold text-[15px] text-ink">{priceLabel(price)}</span>{' '}
          {price > 0n && 'a call'}
        </p>
        {!!failureRate && <span className="text-warn">{percent(failureRate)} failed</span>}
        <Rating service={service} />
        {service.live && latencyMs !== null && <span className="text-muted">{milliseconds(latencyMs)}</span>}
      </div>
    </li>
  )
}
