import type { Address } from 'viem'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import type { Database } from '../database.ts'
import type { ToolChange } from '../generated/client.ts'
import { type Day, daysOf, type Hour, hoursOf, recentSettlements, type Settlement } from './activity.ts'
import { type Card, type Link, toCard } from './card.ts'
import { type OperatorProfile, toProfile } from './operator.ts'
import { type Problem, problemsOf } from './problems.ts'
import { toWireTool } from './tool-search.ts'

/** A service may list a thousand tools, each with a large schema. */
const toolsOnPage = 25

export interface ServicePage extends Card {
  operatorProfile: OperatorProfile
  links: Link[]
  assets: Address[]
  createdAt: Date
  problems: Problem[]
  /** One page of those whose name or description has the text that was asked for, in any case. */
  tools: Wire.Tool[]
  toolPages: number
  /** Of all its tools. */
  toolNames: string[]
  days: Day[]
  hours: Hour[]
  settlements: Settlement[]
  /** Newest first. A price is in the asset's smallest unit, and a schema is JSON text. */
  changes: Pick<ToolChange, 'tool' | 'kind' | 'before' | 'after' | 'at'>[]
}

/** Any registered service, in the catalogue or not; null when there is none. */
export async function servicePage(
  db: Database,
  id: bigint,
  { find = '', page = 1 } = {},
): Promise<ServicePage | null> {
  const service =
    id < 2n ** 63n && (await db.service.findUnique({ where: { id }, include: { operator: true } }))
  if (!service) return null
  const [tools, changes, days, hours, settlements] = await Promise.all([
    toolsOf(db, id, find, page),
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
    ...tools,
    days,
    hours,
    settlements,
    changes,
  }
}

async function toolsOf(
  db: Database,
  serviceId: bigint,
  find: string,
  page: number,
): Promise<Pick<ServicePage, 'tools' | 'toolPages' | 'toolNames'>> {
  // Matched here, since what PostgreSQL takes for a capital depends on its locale.
  const wanted = find.trim().toLowerCase()
  const orderBy = { position: 'asc' } as const
  const all = await db.tool.findMany({
    where: { serviceId },
    select: { name: true, description: wanted !== '' },
    orderBy,
  })
  const found = all.filter(({ name, description = '' }) =>
    `${name}\n${description}`.toLowerCase().includes(wanted),
  )
  const names = found.slice((page - 1) * toolsOnPage, page * toolsOnPage).map(({ name }) => name)
  const tools = await db.tool.findMany({ where: { serviceId, name: { in: names } }, orderBy })
  return {
    tools: tools.map(toWireTool),
    toolPages: Math.ceil(found.length / toolsOnPage),
    toolNames: all.map(({ name }) => name),
  }
}
