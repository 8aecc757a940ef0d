import { randomUUID } from 'node:crypto'
import { mkdir, readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import { readConfigFile } from '../../../sdk/system/config-file.ts'
import { writePrivate } from '../../../sdk/system/home.ts'
import type { Database } from '../../database.ts'

const format = 1

const label = z.object({
  format: z.literal(format, `this Farebox reads format ${format}; upgrade Farebox to read a later one`),
  id: z.string(),
})

/**
 * The id of the host's data folder. With any other folder than theirs, tenants would start with no vouchers and
 * count as settled, so that is refused.
 */
export async function openFolder(db: Database, folder: string): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 })
  const path = join(folder, 'host.json')
  writePrivate(path, JSON.stringify({ format, id: randomUUID() }), 'keep')
  const { id } = await readConfigFile(path, label)
  const other = await db.hostedNode.findFirst({ where: { folder: { not: id } } })
  if (other) {
    throw new Error(
      `Hosted nodes keep their vouchers in the folder whose host.json has the id ${other.folder}, and ${folder} is another. Set FAREBOX_HOST_DATA to that folder.`,
    )
  }
  return id
}

/** The bytes that a folder takes on disk. A file may go while it is being counted. */
export async function diskUse(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true })
  const files = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => undefined)))
  return files.reduce((sum, file) => sum + (file?.blocks ?? 0) * 512, 0)
}
