import { randomBytes } from 'node:crypto'
import pg from 'pg'
import { inject } from 'vitest'
import { connect, type Database } from '../server/database.ts'

declare module 'vitest' {
  interface ProvidedContext {
    databaseDesk: string
  }
}

export interface TestDatabase {
  url: string
  db: Database
  stop(): Promise<void>
}

/** A database of the caller's own on the run's PostgreSQL: migrated, or else empty. */
export async function createDatabase({ migrated = true } = {}): Promise<TestDatabase> {
  const response = await fetch(inject('databaseDesk'))
  const server = await response.text()
  if (!response.ok) throw new Error(server)
  const name = `test_${randomBytes(8).toString('hex')}`
  const admin = new pg.Client(server)
  await admin.connect()
  await admin.query(`CREATE DATABASE ${name} TEMPLATE ${migrated ? 'template1' : 'template0'}`)
  await admin.end()
  const url = server.replace(/postgres$/, name)
  const db = connect(url)
  return { url, db, stop: () => db.$disconnect() }
}
