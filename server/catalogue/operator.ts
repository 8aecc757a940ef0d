import type { Address } from 'viem'
import { type Database, units } from '../database.ts'
import type { Operator } from '../generated/client.ts'
import { type Day, daysOf, recentSettlements, type Settlement } from './activity.ts'
import { type Card, type Link, toCard } from './card.ts'
import { type Problem, problemsOf } from './problems.ts'

const pageSize = 50

export interface OperatorProfile {
  address: Address
  name: string | null
  summary: string | null
  links: Link[]
  hotKey: Address
  /** Its own stake, and what others have delegated to it. */
  stake: bigint
  delegated: bigint
  /** Whether it has the minimum stake. */
  active: boolean
  createdAt: Date
}

export interface OperatorSummary extends OperatorProfile {
  serviceCount: number
  delegatorCount: number
  calls: bigint
  /** What buyers have paid it, before the split. */
  revenue: bigint
}

export interface OperatorPage extends OperatorSummary {
  /** One page of all its services, with why any is missing from the catalogue. */
  services: (Card & { active: boolean; problems: Problem[] })[]
  pages: number
  /** The largest. */
  delegators: { address: Address; amount: bigint }[]
  days: Day[]
  settlements: Settlement[]
}

export function toProfile(operator: Operator): OperatorProfile {
  const { name, summary, active, createdAt } = operator
  return {
    address: operator.address as Address,
    name,
    summary,
    links: operator.links as unknown as Link[],
    hotKey: operator.hotKey as Address,
    stake: units(operator.stake),
    delegated: units(operator.delegated),
    active,
    createdAt,
  }
}

export async function operatorPage(
  db: Database,
  address: Address,
  page: number,
): Promise<OperatorPage | null> {
  const operator = await db.operator.findUnique({ where: { address } })
  if (!operator) return null
  const [[summary], services, delegators, days, settlements] = await Promise.all([
    summarize(db, [operator]),
    db.service.findMany({
      where: { operatorAddress: address },
      orderBy: { id: 'asc' },
      skip: (page - 1) * pageSize,
      take: pageSize,
    }),
    db.stake.findMany({
      where: { operator: address, amount: { gt: 0 } },
      orderBy: { amount: 'desc' },
      take: 20,
    }),
    daysOf(db, { operator: address }),
    recentSettlements(db, { operator: address }),
  ])
  if (!summary) return null
  return {
    ...summary,
    services: services.map((service) => ({
      ...toCard(service),
      active: service.active,
      problems: problemsOf(service, operator),
    })),
    pages: Math.ceil(summary.serviceCount / pageSize),
    delegators: delegators.map((row) => ({ address: row.delegator as Address, amount: units(row.amount) })),
    days,
    settlements,
  }
}

/** Staked operators, those with the most behind them first. */
export async function listOperators(
  db: Database,
  page: number,
): Promise<{ operators: OperatorSummary[]; pages: number }> {
  const [operators, total] = await Promise.all([
    db.$queryRaw<Operator[]>`
      SELECT * FROM "Operator" WHERE active ORDER BY stake + delegated DESC, address
      LIMIT ${pageSize} OFFSET ${(page - 1) * pageSize}`,
    db.operator.count({ where: { active: true } }),
  ])
  return { operators: await summarize(db, operators), pages: Math.ceil(total / pageSize) }
}

async function summarize(db: Database, operators: Operator[]): Promise<OperatorSummary[]> {
  const addresses = { in: operators.map(({ address }) => address) }
  const [sales, stakes] = await Promise.all([
    db.service.groupBy({
      by: ['operatorAddress'],
      where: { operatorAddress: addresses },
      _count: true,
      _sum: { calls: true, revenue: true },
    }),
    db.stake.groupBy({ by: ['operator'], where: { operator: addresses, amount: { gt: 0 } }, _count: true }),
  ])
  return operators.map((operator) => {
    const sold = sales.find((row) => row.operatorAddress === operator.address)
    return {
      ...toProfile(operator),
      serviceCount: sold?._count ?? 0,
      delegatorCount: stakes.find((row) => row.operator === operator.address)?._count ?? 0,
      calls: units(sold?._sum.calls ?? null),
      revenue: units(sold?._sum.revenue ?? null),
    }
  })
}
