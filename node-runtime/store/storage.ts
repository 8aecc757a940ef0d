import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { AuthorityStore } from '../../sdk/authority/store.ts'
import { tableAuthorityStore } from '../../sdk/authority/table-store.ts'
import type * as AuditRecord from '../../sdk/protocol/AuditRecord.ts'
import { type AuditLimits, openAuditLog, readAuditLog } from '../../sdk/system/audit-log.ts'
import type { Logger } from '../log.ts'
import type { NodeOptions } from '../options.ts'
import type { Settings } from '../settings.ts'
import { openDatabase } from './database.ts'
import { embeddedVoucherStore } from './embedded-store.ts'
import { embeddedHours, type Hours } from './hours.ts'
import { assertNoSignpost, keepSignpost } from './signpost.ts'
import { StoreError } from './snapshot.ts'
import type { VoucherStore } from './voucher-store.ts'

export interface AuditTrail extends AuditRecord.Sink {
  /** Each call comes after its grant. */
  records(): AsyncIterable<AuditRecord.AuditRecord>
  close(): Promise<void> | void
}

/** Anyone can make free calls under a delegation of their own, and those must not push the others out. */
export const auditTrails = { vouched: 'audit', open: 'audit-open' }

/** All that a node keeps. */
export interface Storage {
  vouchers: VoucherStore
  authority: AuthorityStore
  hours: Hours
  auditTrail(name: string, limits: Required<AuditLimits>): AuditTrail
  /** Resolves, with the cause, once it can never be written again. */
  broken: Promise<Error>
  close(): Promise<void>
}

/** Refuses to open one kind of store for a folder whose vouchers are in the other. */
export async function openStorage(
  { folder, databaseUrl }: Pick<NodeOptions, 'folder' | 'databaseUrl'>,
  settings: Settings,
  log: Logger,
): Promise<Storage> {
  if (databaseUrl === undefined) return openEmbedded(folder, log)
  if (existsSync(join(folder, 'store'))) {
    throw new StoreError(
      `${folder} has a store of its own, which may hold unsettled vouchers. Run "farebox move-store" first.`,
    )
  }
  const { openPostgresStorage } = await import('./postgres/storage.ts')
  const storage = await openPostgresStorage(databaseUrl, settings, log)
  try {
    keepSignpost(folder, storage)
    return storage
  } catch (error) {
    await storage.close()
    throw error
  }
}

async function openEmbedded(folder: string, log: Logger): Promise<Storage> {
  assertNoSignpost(folder)
  const database = await openDatabase(join(folder, 'store'))
  return {
    vouchers: embeddedVoucherStore(database),
    authority: tableAuthorityStore(database),
    hours: embeddedHours(database),
    auditTrail(name, limits) {
      const path = join(folder, name)
      const report = (err: unknown): void => log.error({ err }, 'the audit log could not be written')
      const audit = openAuditLog(path, report, limits)
      return {
        ...audit,
        records() {
          audit.flush()
          return readAuditLog(path)
        },
      }
    },
    broken: database.broken,
    close: () => database.close(),
  }
}
