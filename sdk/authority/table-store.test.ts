import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, onTestFinished } from 'vitest'
import { openDatabase } from '../../node-runtime/store/database.ts'
import { behavesAsAuthorityStore } from '../../test/authority-store.ts'
import { memoryTables, tableAuthorityStore } from './table-store.ts'

describe('in memory', () => {
  behavesAsAuthorityStore(async (linkBytes) => {
    const tables = memoryTables()
    return { store: tableAuthorityStore(tables, linkBytes), reopen: async () => tableAuthorityStore(tables) }
  })
})

describe("in a node's database", () => {
  behavesAsAuthorityStore(async (linkBytes) => {
    const folder = mkdtempSync(join(tmpdir(), 'farebox-authority-'))
    let database = await openDatabase(folder)
    onTestFinished(async () => {
      await database.close()
      rmSync(folder, { recursive: true })
    })
    return {
      store: tableAuthorityStore(database, linkBytes),
      async reopen() {
        await database.close()
        database = await openDatabase(folder)
        return tableAuthorityStore(database)
      },
    }
  })
})
