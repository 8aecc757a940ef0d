import type { Address, Hash } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import type * as Session from '../../sdk/protocol/Session.ts'
import { type KeyBudget, readAccountKeys } from '../budgets/keys.ts'
import { nameOf } from '../catalogue/names.ts'
import type { Resources } from '../context.ts'
import { type Database, type Prisma, units } from '../database.ts'

/** A session as the chain shows it to anyone. */
export interface SessionFacts {
  id: bigint
  status: Session.Status
  serviceId: bigint
  serviceName: string
  endpoint: string | undefined
  signer: Address
  delegationId: string | null
  price: bigint
  deposit: bigint
  spent: bigint
  expiresAt: Date
  closedTx: Hash | null
}

/** An owner's money under one delegation. */
export interface Money {
  /** The keys that pay only under it, or under a sub-delegation of it. */
  keys: KeyBudget[]
  open: SessionFacts[]
  /** Every endpoint at which a session was opened under it. */
  endpoints: string[]
}

export async function readSessions(db: Database, where: Prisma.SessionWhereInput): Promise<SessionFacts[]> {
  const rows = await db.session.findMany({ where, orderBy: { id: 'asc' } })
  const services = await db.service.findMany({
    where: { id: { in: rows.map(({ serviceId }) => serviceId) } },
    select: { id: true, name: true, endpoint: true },
  })
  const byId = new Map(services.map((service) => [service.id, service]))
  return rows.map(({ id, status, serviceId, delegationId, expiresAt, ...row }) => ({
    ...{ id, status, serviceId, delegationId, expiresAt },
    serviceName: nameOf(serviceId, byId.get(serviceId)?.name),
    endpoint: byId.get(serviceId)?.endpoint,
    signer: row.signer as Address,
    price: units(row.price),
    deposit: units(row.deposit),
    spent: units(row.spent),
    closedTx: row.closedTx as Hash | null,
  }))
}

/**
 * Anyone can name any delegation in a session, so only the owner's own count. The chain knows only the root,
 * so a sub-delegation's are those of the keys that it was joined to.
 */
export async function moneyUnder(
  resources: Resources,
  owner: Address,
  { id, rootId }: { id: string; rootId: string },
): Promise<Money> {
  const { db, chain } = resources
  const delegationId = `0x${rootId}`
  const [account, kept] = await Promise.all([
    Budgets.accountOf(chain, owner),
    db.grant.findMany({ where: { owner, links: { has: id } }, select: { key: true } }),
  ])
  const meant = kept.flatMap(({ key }) => key ?? [])
  const where = {
    client: { in: [owner, account] },
    delegationId,
    ...(id !== rootId && { signer: { in: meant } }),
  }
  const used = await db.delegationUse.findMany({ where, select: { signer: true, serviceId: true } })
  const candidates = new Set([...meant, ...used.map(({ signer }) => signer)] as Address[])
  const [keys, open, services] = await Promise.all([
    readAccountKeys(resources, owner, account, [...candidates]),
    readSessions(db, { ...where, status: 'open' }),
    db.service.findMany({
      where: { id: { in: used.map(({ serviceId }) => serviceId) } },
      select: { endpoint: true },
    }),
  ])
  return {
    keys: keys.filter(({ limits }) => limits.delegationId === delegationId),
    open,
    endpoints: services.map(({ endpoint }) => endpoint),
  }
}
