import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { behavesAsVoucherStore } from '../../test/voucher-store.ts'
import { openDatabase } from './database.ts'
import { embeddedVoucherStore } from './embedded-store.ts'

behavesAsVoucherStore(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'farebox-store-'))
  let database = await openDatabase(folder)
  return {
    store: embeddedVoucherStore(database),
    async reopen() {
      await database.close()
      database = await openDatabase(folder)
      return embeddedVoucherStore(database)
    },
    async destroy() {
      await database.close()
      rmSync(folder, { recursive: true })
    },
  }
})
