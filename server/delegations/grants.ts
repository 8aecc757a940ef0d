import { TRPCError } from '@trpc/server'
import type { Address } from 'viem'
import type * as z from 'zod'
import { portable } from '../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import { Refusal } from '../../sdk/protocol/Refusal.ts'
import * as Revocation from '../../sdk/protocol/Revocation.ts'
import type { Database } from '../database.ts'
import { type Notes, notesSchema } from './notes.ts'

/** A delegation as it is kept, in an account or in a browser. */
export interface KeptGrant extends Notes {
  chain: DelegationChain.Wire
  revocation?: Revocation.Revocation
}

type GivenGrant = z.input<typeof notesSchema> & { chain: unknown; revocation?: unknown }

const mostGrants = 1000
const longestRecord = 512 * 1024
const pageSize = 20

function toGrant({ record }: { record: string }): KeptGrant {
  return JSON.parse(record)
}

export async function readGrant(db: Database, owner: Address, id: string): Promise<KeptGrant | null> {
  const row = await db.grant.findUnique({ where: { owner_id: { owner, id } } })
  return row && toGrant(row)
}

/** Keeps a delegation whose signatures hold, or updates its notes. A stale copy erases no name, key or revocation. */
export async function saveGrant(db: Database, owner: Address, given: GivenGrant): Promise<void> {
  if (JSON.stringify(given).length > longestRecord) {
    throw new TRPCError({ code: 'PAYLOAD_TOO_LARGE', message: 'A kept delegation is at most 512 kB.' })
  }
  const chain = DelegationChain.verify(portable, given.chain, 'permissive')
  const revocation = given.revocation ? Revocation.verify(portable, given.revocation) : undefined
  if (revocation && !Revocation.concerns(chain, revocation)) {
    throw new Refusal('E_REVOKER_UNAUTHORIZED', 'That revocation does not end this delegation.')
  }
  const notes = notesSchema.parse(given)
  const { id, agent } = chain.leaf
  await db.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${`grants of ${owner}`}))`
    const where = { owner_id: { owner, id } }
    const before = await tx.grant.findUnique({ where })
    if (!before && (await tx.grant.count({ where: { owner } })) >= mostGrants) {
      const message = `An account keeps at most ${mostGrants} delegations. Remove some that have ended.`
      throw new TRPCError({ code: 'FORBIDDEN', message })
    }
    const earlier = before ? toGrant(before) : undefined
    const grant: KeptGrant = {
      ...notes,
      name: notes.name || (earlier?.name ?? ''),
      key: notes.key ?? earlier?.key,
      chain: DelegationChain.toWire(chain),
      revocation: earlier?.revocation ?? revocation,
    }
    const update = { key: grant.key, record: JSON.stringify(grant) }
    const links = chain.links.map((link) => link.id)
    await tx.grant.upsert({ where, update, create: { owner, id, links, agent, ...update } })
  })
}

/** One page of an owner's grants, newest first. `next` is the following page's `skip`. */
export async function listGrants(
  db: Database,
  owner: Address,
  skip: number,
): Promise<{ grants: KeptGrant[]; next: number | undefined }> {
  const rows = await db.grant.findMany({
    where: { owner },
    orderBy: [{ createdAt: 'desc' }, { id: 'asc' }],
    skip,
    take: pageSize + 1,
  })
  return {
    grants: rows.slice(0, pageSize).map(toGrant),
    next: rows.length > pageSize ? skip + pageSize : undefined,
  }
}

/** The latest chain from a root to an agent. A key names only the root, and its agent needs every link. */
export async function grantFor(
  db: Database,
  rootId: string,
  agent: string,
): Promise<DelegationChain.Wire | undefined> {
  const row = await db.grant.findFirst({
    where: { agent, links: { has: rootId }, key: { not: null } },
    orderBy: { createdAt: 'desc' },
  })
  return row ? toGrant(row).chain : undefined
}
