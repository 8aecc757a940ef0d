import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync } from 'node:fs'
import { mkdtemp } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import getPort from 'get-port'
import { startPostgres } from '../cli/stack/postgres.ts'
import { embeddedPrograms, type Programs, programsAt } from '../cli/stack/postgres-programs.ts'
import { Supervisor } from '../cli/stack/supervisor.ts'

export interface DatabaseServer {
  /** Of an empty database. */
  url: string
  stop(): Promise<void>
}

function debianPrograms(): Programs | undefined {
  const root = '/usr/lib/postgresql'
  const versions = existsSync(root) ? readdirSync(root).sort((a, b) => Number(b) - Number(a)) : []
  const newest = versions.find((version) => existsSync(join(root, version, 'bin/initdb')))
  return newest === undefined ? undefined : programsAt(join(root, newest))
}

/** Debian's build where it is installed, else the embedded one. Gives its URL. */
export async function superviseDatabase(
  supervisor: Supervisor,
  folder: string,
  settings: Record<string, string>,
) {
  return startPostgres(supervisor, {
    programs: debianPrograms() ?? embeddedPrograms(folder, supervisor),
    folder: join(folder, 'postgres'),
    port: await getPort({ host: '127.0.0.1' }),
    password: randomBytes(16).toString('hex'),
    settings,
  })
}

/** A throw-away PostgreSQL cluster. */
export async function startDatabaseServer(settings: Record<string, string> = {}): Promise<DatabaseServer> {
  const folder = await mkdtemp(join(tmpdir(), 'farebox-database-'))
  const supervisor = new Supervisor({ logs: folder })
  supervisor.removeOnExit(folder, 'last')
  try {
    const url = await superviseDatabase(supervisor, folder, settings)
    return { url, stop: () => supervisor.stop() }
  } catch (error) {
    await supervisor.stop()
    throw error
  }
}
