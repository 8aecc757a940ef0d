import type { ReactNode } from 'react'
import type * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { ServiceName } from '../_catalogue/service-picker.tsx'
import { plural } from '../_ui/figures.ts'
import { Time } from '../_ui/time.tsx'

const namedServices = 3

function Services({ ids }: { ids: readonly bigint[] }): ReactNode {
  if (ids.length === 0) return 'Any'
  if (ids.length > namedServices) return `Only ${plural(ids.length, 'service')}`
  return ids.map((id, index) => (
    <span key={id}>
      {index === 0 ? 'Only ' : ', '}
      <ServiceName id={id} />
    </span>
  ))
}

export function limitFacts({
  budget,
  dailyCap,
  maxPrice,
  expiresAt,
  services,
}: Budgets.Limits): Record<string, ReactNode> {
  return {
    Budget: Amount.format(budget),
    'Daily cap': Amount.format(dailyCap),
    'Top price': Amount.format(maxPrice),
    Expires: <Time value={new Date(expiresAt * 1000)} />,
    Services: <Services ids={services} />,
  }
}
