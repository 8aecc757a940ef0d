import { existsSync } from 'node:fs'
import {
  copyFile,
  mkdir,
  mkdtemp,
  open as openFile,
  readdir,
  readFile,
  realpath,
  rename,
  rm,
  stat,
  writeFile,
} from 'node:fs/promises'
import { dirname, join, resolve, sep } from 'node:path'
import { open } from 'lmdb'
import { openDatabase } from './database.ts'

/**
 * Copies a folder while nodes run on the stores in it, and gives the number of stores. Each copy holds all that was
 * durable when this began. The destination appears whole or not at all.
 */
export async function backUp(folder: string, destination: string): Promise<number> {
  const [from, to] = [await realpath(folder), resolve(destination)]
  if (existsSync(to)) throw new Error(`${destination} is already there. Name a new folder for each backup.`)
  await mkdir(dirname(to), { recursive: true })
  if (`${await realpath(dirname(to))}${sep}`.startsWith(`${from}${sep}`)) {
    throw new Error(`${destination} is inside ${folder}. Keep the backup somewhere else.`)
  }
  const draft = await mkdtemp(`${to}.partial-`)
  try {
    const stores = await copyFolder(from, draft)
    await rename(draft, to)
    return stores
  } finally {
    await rm(draft, { recursive: true, force: true })
  }
}

async function copyFolder(from: string, to: string): Promise<number> {
  const names = await readdir(from)
  if (names.includes('PG_VERSION')) {
    throw new Error(
      `${from} is PostgreSQL's, and can't be copied while it runs. Use pg_dump, or stop it and use cp.`,
    )
  }
  await mkdir(to, { recursive: true, mode: 0o700 })
  if (names.includes('data.mdb')) return copyStore(from, to).then(() => 1)
  let stores = 0
  for (const name of names) {
    const [source, target] = [join(from, name), join(to, name)]
    try {
      const entry = await stat(source)
      if (entry.isDirectory()) stores += await copyFolder(source, target)
      else if (entry.isFile()) await copyFile(source, target).then(() => sync(target))
    } catch (error) {
      // Old audit files are removed at any time.
      if (existsSync(source)) throw error
    }
  }
  return stores
}

/**
 * The log is read before the snapshot. If the node empties it into the snapshot meanwhile, the copied snapshot has
 * a later epoch, and the copied log is ignored.
 */
async function copyStore(from: string, to: string): Promise<void> {
  await writeFile(join(to, 'log'), await readSettled(join(from, 'log')), { mode: 0o600, flush: true })
  const snapshot = open({ path: join(from, 'data.mdb'), readOnly: true })
  await snapshot.backup(join(to, 'data.mdb'), false).finally(() => snapshot.close())
  // Proves that a node can start from the copy.
  await (await openDatabase(to)).close()
  await sync(join(to, 'data.mdb'))
}

/** One read can miss a frame and see the next, which looks like damage. What two reads agree on has no such hole. */
async function readSettled(path: string): Promise<Buffer> {
  const [first, second] = [await readFile(path), await readFile(path)]
  const changed = first.findIndex((byte, index) => byte !== second[index])
  return changed < 0 ? first : first.fill(0, changed)
}

async function sync(path: string): Promise<void> {
  const file = await openFile(path, 'r')
  await file.sync().finally(() => file.close())
}
