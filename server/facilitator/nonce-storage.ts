import type { Address } from 'viem'
import type * as Sender from '../../sdk/chain/Sender.ts'
import * as Turns from '../../sdk/chain/Turns.ts'
import type { Database } from '../database.ts'

/** A key's nonce queue in Postgres, under a lock that all web processes share. */
export function nonceStorage(db: Database, sender: Address): Sender.Storage {
  // Callers queue here and not at the lock, where each would hold one of the pool's connections.
  const inTurn = Turns.create()

  function locked<T>(work: (queue: Sender.Queue) => Promise<T>): Promise<T> {
    return db.$transaction(
      async (tx) => {
        await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${sender}), 0)`
        const rows = await tx.relayTransaction.findMany({ where: { sender }, orderBy: { nonce: 'asc' } })
        return work({
          entries: rows.map(({ entry }) => entry as unknown as Sender.Entry),
          async put({ ...entry }) {
            const id = { sender, nonce: entry.nonce }
            await tx.relayTransaction.upsert({
              where: { sender_nonce: id },
              create: { ...id, entry },
              update: { entry },
            })
          },
          async remove(nonce) {
            await tx.relayTransaction.delete({ where: { sender_nonce: { sender, nonce } } })
          },
        })
      },
      { maxWait: 10_000, timeout: 120_000 },
    )
  }

  return { update: (work) => inTurn(sender, () => locked(work)) }
}
