import { Star } from 'lucide-react'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Card } from '../../server/catalogue/card.ts'
import { Badge } from '../_ui/badge.tsx'
import { plural } from '../_ui/figures.ts'

export function priceLabel(price: bigint): string {
  return price === 0n ? 'Free' : Amount.format(price)
}

/** `mcp:demo-tools` reads as "demo tools". */
export function categoryLabel(category: string): string {
  return category.replace(/^mcp:/, '').replaceAll('-', ' ').trim() || 'other'
}

export function Liveness({ service }: { service: Pick<Card, 'listed' | 'live' | 'probedAt'> }): ReactNode {
  if (!service.listed) return <Badge>Not listed</Badge>
  if (!service.probedAt) return <Badge>Checking</Badge>
  return (
    <Badge dot tone={service.live ? 'good' : 'bad'}>
      {service.live ? 'Live' : 'Down'}
    </Badge>
  )
}

/** A score means little without how many different people paid, so the two go together. */
export function Rating({ service }: { service: Pick<Card, 'rating' | 'payers'> }): ReactNode {
  if (service.rating === null) return <span className="text-muted">Not rated</span>
  return (
    <span className="inline-flex items-center gap-1 whitespace-nowrap">
      <Star role="img" aria-label="Rating out of 100" className="size-3.5 fill-current text-gold" />
      <span className="font-medium">{Math.round(service.rating)}</span>
      <span className="text-muted">({plural(service.payers, 'payer')})</span>
    </span>
  )
}
