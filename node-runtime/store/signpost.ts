import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFileSync } from 'atomically'
import * as z from 'zod'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import { StoreError } from './snapshot.ts'

/**
 * A file in the node's folder that names the database which holds its vouchers. With it, a lost variable or an
 * emptied database stops the node, which would otherwise start empty and take old vouchers again.
 */
const fileName = 'database.json'

const signpost = z.object({ format: z.literal(1), id: z.string(), name: z.string() })

type Signpost = Omit<z.output<typeof signpost>, 'format'>

function read(folder: string): Signpost | undefined {
  const path = join(folder, fileName)
  if (!existsSync(path)) return undefined
  const stored = attempt(() => JSON.parse(readFileSync(path, 'utf8')))
  const { data } = signpost.safeParse(stored)
  if (data) return data
  throw new StoreError(
    stored?.format > 1
      ? `${path} has format ${stored.format}; this Farebox reads 1. Upgrade Farebox.`
      : `${path} is damaged. Make sure that the node is given its own database, then remove the file.`,
  )
}

function misdirected(folder: string, { name }: Signpost, problem: string): StoreError {
  return new StoreError(
    `This node's vouchers are in the database at ${name}, ${problem}. It will not start empty: set ` +
      `FAREBOX_NODE_DATABASE_URL to that database, or remove ${join(folder, fileName)} to give them up.`,
  )
}

export function assertNoSignpost(folder: string): void {
  const found = read(folder)
  if (found) throw misdirected(folder, found, 'and it was given no database')
}

export function keepSignpost(folder: string, { id, name }: Signpost): void {
  const found = read(folder)
  if (found && found.id !== id) throw misdirected(folder, found, `and the store now at ${name} is another`)
  if (found?.name === name) return
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  writeFileSync(join(folder, fileName), `${JSON.stringify({ format: 1, id, name })}\n`)
}
