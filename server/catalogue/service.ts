import type { Address } from 'viem'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import type { Database } from '../database.ts'
import type { ToolChange } from '../generated/client.ts'
import { type Day, daysOf, type Hour, hoursOf, recentSettlements, type Settlement } from './activity.ts'
import { type Card, type Link, toCard } from './card.ts'
import { type OperatorProfile, toProfile } from './operator.ts'
import { type Problem, problemsOf } from './problems.ts'
import { toWireTool } from './tool-search.ts'

export interface ServicePage extends Card {
  operatorProfile: OperatorProfile
  links: Link[]
  assets: Address[]
  createdAt: Date
  problems: Problem[]
  tools: Wire.Tool[]
  days: Day[]
  hours: Hour[]
  settlements: Settlement[]
  /** Newest first. A price is in the asset's smallest unit, and a schema is JSON text. */
  changes: Pick<ToolChange, 'tool' | 'kind' | 'before' | 'after' | 'at'>[]
}

/** Any registered service, in the catalogue or not; null when there is none. */
export async function servicePage(db: Database, id: bigint): Promise<ServicePage | null> {
  const service =
    id < 2n ** 63n && (await db.service.findUnique({ where: { id }, include: { operator: true } }))
  if (!service) return null
  const [tools, changes, days, hours, settlements] = await Promise.all([
    db.tool.findMany({ where: { serviceId: id }, orderBy: { position: 'asc' } }),
    db.toolChange.findMany({
      where: { serviceId: id },
      orderBy: { id: 'desc' },
      take: 30,
      omit: { id: true, serviceId: true },
    }),
    daysOf(db, { serviceId: id }),
    hoursOf(db, id),
    recentSettlements(db, { serviceId: id }),
  ])
  return {
    ...toCard(service),
    operatorProfile: toProfile(service.operator),
    links: service.links as unknown as Link[],
    assets: service.assets as Address[],
    createdAt: service.createdAt,
    problems: problemsOf(service, service.operator),
    tools: tools.map(toWireTool),
    days,
    hours,
    settlements,
    changes,
  }
}
