import { randomBytes } from 'node:crypto'
import { renameSync, writeFileSync } from 'node:fs'
import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as z from 'zod'

const format = 1

/** The supervisor's watchdog touches the lock every second for as long as any part may be running. */
const staleLockMs = 5000

const secrets = z.object({
  databasePassword: z.string(),
  authSecret: z.string(),
  encryptionKey: z.string(),
  nodeToken: z.string(),
})

export type Secrets = z.output<typeof secrets>

/** Readers see the old file or the new one, never a part, and only its owner can read it. */
export function replaceFile(path: string, content: string | Uint8Array): void {
  writeFileSync(`${path}.new`, content, { mode: 0o600, flush: true })
  renameSync(`${path}.new`, path)
}

/** Takes the folder for this process, first waiting for the parts of a killed stack to end. Returns the lock's path. */
export async function lockFolder(folder: string): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: Error) => {
    throw new Error(`The data folder can't be made: ${error.message}. Choose another with --data.`)
  })
  const lock = join(folder, 'up.lock')
  for (;;) {
    try {
      await writeFile(lock, String(process.pid), { flag: 'wx' })
      return lock
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException
      if (code !== 'EEXIST')
        throw new Error(`The data folder can't be written: ${message}. Choose another with --data.`)
    }
    const [holder, stats] = await Promise.all([readFile(lock, 'utf8'), stat(lock)]).catch(() => [])
    if (stats && Date.now() - stats.mtimeMs > staleLockMs) await rm(lock, { force: true })
    else if (isAnotherProcess(Number(holder))) {
      throw new Error(
        `Farebox is already running on ${folder} (process ${holder}). Stop it, or give this one its own --data and --port-offset.`,
      )
    } else await sleep(100)
  }
}

function isAnotherProcess(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0)
  } catch {
    return false
  }
}

/** This install's secrets, made on its first start. The file also says which format the whole folder has. */
export async function loadSecrets(folder: string): Promise<Secrets> {
  const path = join(folder, 'secrets.json')
  if (!(await stat(path).catch(() => undefined))) {
    const fresh = Object.keys(secrets.shape).map((name) => [name, randomBytes(32).toString('hex')])
    replaceFile(path, JSON.stringify({ format, ...Object.fromEntries(fresh) }, null, 2))
  }
  const text = await readFile(path, 'utf8')
  const damaged = new Error(`${path} is damaged. Restore it, or delete ${folder} to start afresh.`)
  let saved: { format?: number } | null
  try {
    saved = JSON.parse(text.trim())
  } catch {
    throw damaged
  }
  if (saved?.format && saved.format > format) {
    throw new Error(
      `${folder} has format ${saved.format}, from a newer Farebox; this one reads format ${format}.`,
    )
  }
  const { data } = secrets.safeParse(saved)
  if (!data) throw damaged
  return data
}
