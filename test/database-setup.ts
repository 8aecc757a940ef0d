import type { TestProject } from 'vitest/node'
import { migrationsFolder } from '../cli/stack/package-root.ts'
import { migrate } from '../server/migrate.ts'
import { type DatabaseServer, startDatabaseServer } from './database-server.ts'
import { serve } from './loopback.ts'

/** Vitest's global set-up. The run's one PostgreSQL starts only when a test file first asks for its URL. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  let server: DatabaseServer | undefined
  let url: Promise<string> | undefined
  async function start(): Promise<string> {
    server = await startDatabaseServer({ fsync: 'off', max_connections: '200' })
    await migrate(server.url.replace(/postgres$/, 'template1'), migrationsFolder)
    return server.url
  }
  const path = `/${crypto.randomUUID()}`
  const desk = await serve(async (request, response) => {
    if (request.url !== path) return response.writeHead(404).end()
    url ??= start()
    await url.then(
      (text) => response.end(text),
      (error: Error) => response.writeHead(500).end(error.stack),
    )
  })
  project.provide('databaseDesk', desk.url + path)
  return async () => {
    await desk.stop()
    await server?.stop()
  }
}
