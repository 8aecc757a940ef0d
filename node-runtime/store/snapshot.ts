import { existsSync, mkdirSync, openAsBlob, realpathSync, statSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { open, type RootDatabase } from 'lmdb'
import type { Position } from './write-ahead-log.ts'

const format = 1
/** Address space, not memory. A file that outgrows it is mapped again, and both mappings then count as resident. */
const mapSize = 2 ** 30

/** The LMDB file that holds everything older than the write-ahead log. */
export interface Snapshot {
  /** Where the log goes on from this snapshot; nowhere in a new store. */
  position: Position | undefined
  get(key: string): string | undefined
  keys(start: string, end: string): Iterable<string>
  /** Atomic and durable. An empty value removes its key. */
  commit(changes: readonly (readonly [string, string])[], position: Position): Promise<void>
  close(): Promise<void>
}

const openHere = new Set<string>()

export async function openSnapshot(folder: string): Promise<Snapshot> {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const path = join(realpathSync(folder), 'data.mdb')
  await assertWhole(folder, path)
  if (openHere.has(path)) throw StoreError.inUse(folder, process.pid)
  const db = open<string, string>({ path, encoding: 'string', overlappingSync: false, mapSize })
  openHere.add(path)
  const close = async (): Promise<void> => {
    await db.close()
    openHere.delete(path)
  }

  /** A read past the end of the file is a bus error, which no handler can catch. */
  const usedBytes = (): number => {
    const { lastPageNumber, pageSize } = db.getStats() as { lastPageNumber: number; pageSize: number }
    return (lastPageNumber + 1) * pageSize
  }
  if (usedBytes() > statSync(path).size) {
    await close()
    throw StoreError.unreadable(folder, new Error('data.mdb has been cut short'))
  }

  const [stored, epoch] = [Number(db.get('format') ?? format), db.get('epoch')]
  const owner = otherProcess(db)
  if (owner || stored > format) {
    await close()
    if (owner) throw StoreError.inUse(folder, owner)
    throw new StoreError(
      `The store in ${folder} has format ${stored}; this Farebox reads ${format}. Upgrade Farebox.`,
    )
  }

  return {
    position:
      epoch === undefined
        ? undefined
        : { epoch: Buffer.from(epoch, 'hex'), offset: Number(db.get('offset')) },
    get: (key) => db.get(key),
    keys: (start, end) => db.getKeys({ start, end }),
    async commit(changes, position) {
      await db.batch(() => {
        // In order, new keys fill their pages instead of splitting them in half.
        for (const [key, value] of changes.toSorted(([a], [b]) => (a < b ? -1 : 1)))
          void (value ? db.put(key, value) : db.remove(key))
        void db.put('format', String(format))
        void db.put('epoch', position.epoch.toString('hex'))
        void db.put('offset', String(position.offset))
      })
      // LMDB leaves its last pages unwritten if it has freed them again.
      if (usedBytes() > statSync(path).size) truncateSync(path, usedBytes())
    },
    close,
  }
}

/** LMDB would start a missing or empty file afresh, and crash on one that is not its own. */
async function assertWhole(folder: string, path: string): Promise<void> {
  const head = existsSync(path)
    ? Buffer.from(await (await openAsBlob(path)).slice(0, 64).arrayBuffer())
    : undefined
  const isNew = !head?.length && !existsSync(join(folder, 'log'))
  if (isNew) return
  const magic = head?.indexOf(Buffer.from('dec0efbe', 'hex')) ?? -1
  if (!head || magic < 0) {
    throw StoreError.unreadable(folder, new Error('data.mdb is missing or is not an LMDB file'))
  }
  // It opens with two pages, whose size is 24 bytes after the magic number.
  if (head.length < magic + 28 || statSync(path).size < 2 * head.readUInt32LE(magic + 24)) {
    throw StoreError.unreadable(folder, new Error('data.mdb has been cut short'))
  }
}

/** LMDB's reader table is guarded by kernel locks, so a killed owner leaves no stale entry to wait out. */
function otherProcess(db: RootDatabase<string, string>): number | undefined {
  db.readerCheck()
  const pids = [...db.readerList().matchAll(/^\s*(\d+)\s/gm)].map(([, pid]) => Number(pid))
  return pids.find((pid) => pid !== process.pid)
}

export class StoreError extends Error {
  override readonly name = 'StoreError'

  static inUse(folder: string, pid: number): StoreError {
    return new StoreError(
      `The store in ${folder} is in use by process ${pid}. Stop that node first, or give each its own folder.`,
    )
  }

  static unreadable(folder: string, cause: unknown): StoreError {
    return new StoreError(
      `The store in ${folder} can't be read: ${cause instanceof Error ? cause.message : cause}. It may hold ` +
        'unsettled vouchers, so the node will not start empty. Restore the folder from a backup, or move it away.',
      { cause },
    )
  }
}
