import type { Address, Hash } from 'viem'
import type * as Session from '../../sdk/protocol/Session.ts'
import { serviceNames } from '../catalogue/names.ts'
import { type Database, Prisma, units } from '../database.ts'
import type { Session as Stored } from '../generated/client.ts'
import { keyNames } from './keys.ts'

const closed = ['settled', 'reclaimed']

export interface SessionRow {
  id: bigint
  status: Session.Status
  serviceId: bigint
  serviceName: string
  /** Whether the owner's wallet paid, and not one of their budgets. */
  fromWallet: boolean
  signer: Address
  keyName: string | undefined
  price: bigint
  deposit: bigint
  spent: bigint
  score: number | null
  openedAt: Date
  expiresAt: Date
  closedAt: Date | null
  closedTx: Hash | null
}

/** The addresses that pay on an owner's behalf: their wallet and its accounts. */
export async function payers(db: Database, owner: Address): Promise<string[]> {
  const accounts = await db.account.findMany({ where: { owner }, select: { address: true } })
  return [owner, ...accounts.map(({ address }) => address)]
}

/** An owner's sessions, newest first. */
export async function listSessions(
  db: Database,
  owner: Address,
  { open, before, take }: { open?: boolean; before?: bigint; take: number },
): Promise<SessionRow[]> {
  const statuses = open === undefined ? ['open', ...closed] : open ? ['open'] : closed
  // The index is in order only within one payer and status, so each pair gives its newest.
  const rows = await db.$queryRaw<Stored[]>`
    SELECT id, status, "serviceId", client, signer, price, deposit, spent, score, "openedAt", "expiresAt", "closedAt", "closedTx"
    FROM (
      SELECT id FROM unnest(${await payers(db, owner)}::text[]) payer, unnest(${statuses}::"SessionStatus"[]) wanted, LATERAL (
        SELECT id FROM "Session" WHERE client = payer AND status = wanted ${before === undefined ? Prisma.empty : Prisma.sql`AND id < ${before}`}
        ORDER BY id DESC LIMIT ${take}
      ) newest ORDER BY id DESC LIMIT ${take}
    ) page JOIN "Session" USING (id) ORDER BY id DESC`
  const [serviceName, names] = await Promise.all([
    serviceNames(
      db,
      rows.map(({ serviceId }) => serviceId),
    ),
    keyNames(
      db,
      owner,
      rows.map(({ signer }) => signer),
    ),
  ])
  return rows.map((row) => ({
    id: row.id,
    status: row.status,
    serviceId: row.serviceId,
    serviceName: serviceName(row.serviceId),
    fromWallet: row.client === owner,
    signer: row.signer as Address,
    keyName: names.get(row.signer),
    price: units(row.price),
    deposit: units(row.deposit),
    spent: units(row.spent),
    score: row.score,
    openedAt: row.openedAt,
    expiresAt: row.expiresAt,
    closedAt: row.closedAt,
    closedTx: row.closedTx as Hash | null,
  }))
}
