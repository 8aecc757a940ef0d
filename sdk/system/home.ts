import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { homedir } from 'node:os'
import { dirname, resolve } from 'node:path'
import envPaths from 'env-paths'

/** Where a buyer's keys and journal live: `FAREBOX_HOME`, or Farebox's place in the user's config folder. */
export function homeFolder(): string {
  const chosen = process.env.FAREBOX_HOME?.trim()
  // No shell expands the `~` of a path in an MCP client's config.
  return chosen
    ? resolve(chosen.replace(/^~(?=$|[\\/])/, () => homedir()))
    : envPaths('farebox', { suffix: '' }).config
}

/**
 * Writes a file that only its owner can read, whole or not at all, and durably. With `keep`, a file that is
 * already there wins, even one that another process makes at the same moment.
 */
export function writePrivate(path: string, content: string | Uint8Array, existing: 'keep' | 'replace'): void {
  const draft = `${path}.${randomBytes(6).toString('hex')}.draft`
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
  try {
    const fd = fs.openSync(draft, 'wx', 0o600)
    try {
      fs.writeFileSync(fd, content)
      fs.fsyncSync(fd)
    } finally {
      fs.closeSync(fd)
    }
    if (existing === 'keep') fs.linkSync(draft, path)
    else fs.renameSync(draft, path)
  } catch (error) {
    if (existing === 'replace' || (error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
  } finally {
    fs.rmSync(draft, { force: true })
  }
}

/** A text file without its byte order mark, or `undefined` if there is none. */
export function readText(path: string): string | undefined {
  try {
    const bytes = fs.readFileSync(path)
    // Windows PowerShell saves text as UTF-16.
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}
