import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, openSync } from 'node:fs'
import { chown, mkdir, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import pg from 'pg'
import { type Programs, postgresUser } from './postgres-programs.ts'
import type { Supervisor } from './supervisor.ts'

export interface Options {
  programs: Programs
  folder: string
  port: number
  password: string
  settings?: Record<string, string>
}

/** Runs a PostgreSQL cluster on loopback, making it first if the folder has none, and returns its URL. */
export async function startPostgres(supervisor: Supervisor, options: Options): Promise<string> {
  const { programs, folder, port, password } = options
  await mkdir(folder, { recursive: true, mode: 0o700 })
  if (postgresUser) await chown(folder, postgresUser.uid, postgresUser.gid)
  // `nobody` may not walk through root's private folders, but on Linux it can start from an open one.
  const descriptor = postgresUser && process.platform === 'linux' ? openSync(folder, 'r') : undefined
  const seenAs = descriptor === undefined ? folder : '/proc/self/fd/3'

  if (!existsSync(join(folder, 'cluster'))) {
    // Made under another name, so that an interrupted start leaves no half of a cluster.
    await rm(join(folder, 'new'), { recursive: true, force: true })
    await writeFile(join(folder, 'password'), password, { mode: 0o644 })
    const flags = ['--username=farebox', '--auth=scram-sha-256', '--encoding=UTF8', '--locale=C', '--no-sync']
    const paths = [`--pgdata=${seenAs}/new`, `--pwfile=${seenAs}/password`]
    const { command, args, user } = programs('initdb', [...paths, ...flags])
    const initdb = spawn(command, args, {
      ...user,
      cwd: '/',
      stdio: ['ignore', 'ignore', 'pipe', descriptor ?? 'ignore'],
    })
    const [errors, [code]] = await Promise.all([initdb.stderr && text(initdb.stderr), once(initdb, 'exit')])
    await rm(join(folder, 'password'))
    if (code !== 0) throw new Error(`The database could not be created in ${folder}:\n${errors}`)
    await rename(join(folder, 'new'), join(folder, 'cluster'))
  }

  const settings = { listen_addresses: '127.0.0.1', port, unix_socket_directories: '', ...options.settings }
  const url = `postgresql://farebox:${password}@127.0.0.1:${port}/postgres`
  await supervisor.start({
    name: 'database',
    ...programs('postgres', [
      '-D',
      `${seenAs}/cluster`,
      ...Object.entries(settings).map(([key, value]) => `--${key}=${value}`),
    ]),
    cwd: '/',
    descriptor,
    // On SIGTERM it would wait for every client to leave.
    stopSignal: 'SIGINT',
    async isReady() {
      const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 5000 })
      await client.connect()
      await client.end()
      return true
    },
  })
  return url
}
