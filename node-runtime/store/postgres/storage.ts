import type { Logger } from '../../log.ts'
import type { Settings } from '../../settings.ts'
import type { Storage } from '../storage.ts'
import { postgresAuditTrail } from './audit-trail.ts'
import { postgresAuthorityStore } from './authority-store.ts'
import { connect } from './connection.ts'
import { postgresHours } from './hours.ts'
import { SharedTurns } from './shared-turns.ts'
import { postgresVoucherStore } from './voucher-store.ts'

/** All that a node keeps, in a database that it shares with its replicas. */
export async function openPostgresStorage(
  url: string,
  { replicaLeaseSeconds }: Pick<Settings, 'replicaLeaseSeconds'>,
  log: Logger,
): Promise<Storage & { id: string; name: string }> {
  const postgres = await connect(url, log)
  const turns = new SharedTurns(postgres, replicaLeaseSeconds * 1000)
  return {
    id: postgres.id,
    name: postgres.name,
    vouchers: postgresVoucherStore(postgres, turns),
    authority: postgresAuthorityStore(postgres),
    hours: postgresHours(postgres.query),
    auditTrail: (name, limits) => postgresAuditTrail(postgres, name, limits),
    // Nothing is held in memory, so a failed write spoils nothing, and the next may succeed.
    broken: new Promise(() => {}),
    async close() {
      await turns.close()
      await postgres.close()
    },
  }
}
