import type { AuthorityStore, Use } from '../../../sdk/authority/store.ts'
import { defaultLinkBytes } from '../../../sdk/authority/table-store.ts'
import type { Delegation } from '../../../sdk/protocol/Delegation.ts'
import { Batches } from './batches.ts'
import type { Postgres, Query } from './connection.ts'

/** An `AuthorityStore` that any number of replicas share. */
export function postgresAuthorityStore(
  { query, transaction }: Postgres,
  mostLinkBytes = defaultLinkBytes,
): AuthorityStore {
  const uses = new Batches<Use | Pick<Use, 'revokers'>>(async (steps) => {
    const [row] = await query<{ answers: string }>('CALL consume($1, NULL)', [JSON.stringify(steps)])
    return row?.answers ?? ''
  })

  return {
    async link(id) {
      // The id is a stranger's, and PostgreSQL's text can't hold every string.
      if (!/^[0-9a-f]{64}$/.test(id)) return undefined
      const [row] = await query<{ envelope: string }>('SELECT envelope FROM links WHERE id = $1', [id])
      return row && JSON.parse(row.envelope)
    },
    register: (links) =>
      transaction(async (query) => {
        const [row] = await query<{ used: string }>('SELECT link_bytes AS used FROM authority FOR UPDATE')
        const used = Number(row?.used)
        if (used > mostLinkBytes) await dropOldest(query, Math.ceil(used - 0.9 * mostLinkBytes))
        await insertLinks(query, links)
      }),
    async revoke({ delegation_id, signer, signed_at }) {
      const values = [delegation_id, signer.address, signed_at]
      await query('INSERT INTO revocations VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', values)
    },
    async countRevocations() {
      const [row] = await query<{ count: string }>('SELECT count(*) FROM revocations')
      return Number(row?.count)
    },
    async revoked(revokers) {
      const answer = await uses.ask({ revokers })
      return answer ? JSON.parse(answer) : undefined
    },
    consume: async (use) => JSON.parse(await uses.ask(use)),
    async prune(before) {
      await query('CALL prune($1)', [Math.floor(before)])
    },
  }
}

/** Oldest first. */
export async function insertLinks(query: Query, links: readonly Delegation[]): Promise<void> {
  await query(
    `WITH added AS (
       INSERT INTO links (id, envelope, bytes)
       SELECT id, envelope, length(envelope) FROM unnest($1::text[], $2::text[]) AS given (id, envelope)
       ON CONFLICT DO NOTHING RETURNING bytes)
     UPDATE authority SET link_bytes = link_bytes + (SELECT coalesce(sum(bytes), 0) FROM added)`,
    [links.map(({ id }) => id), links.map((link) => JSON.stringify(link))],
  )
}

async function dropOldest(query: Query, bytes: number): Promise<void> {
  await query(
    `WITH dropped AS (
       DELETE FROM links WHERE arrival <= (
         SELECT min(arrival) FROM (SELECT arrival, sum(bytes) OVER (ORDER BY arrival) AS freed FROM links) AS sums
         WHERE freed >= $1)
       RETURNING bytes)
     UPDATE authority SET link_bytes = link_bytes - (SELECT coalesce(sum(bytes), 0) FROM dropped)`,
    [bytes],
  )
}
