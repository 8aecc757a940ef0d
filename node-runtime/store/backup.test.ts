import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, expect, test } from 'vitest'
import { backUp } from './backup.ts'
import { openDatabase } from './database.ts'

const root = mkdtempSync(join(tmpdir(), 'farebox-backup-'))
afterAll(() => rmSync(root, { recursive: true }))

const copier = `
  const { backUp } = await import(${JSON.stringify(new URL('./backup.ts', import.meta.url).href)})
  const [from, to] = process.argv.slice(1)
  for (let n = 0; n < 12; n++) await backUp(from, to + n)`

test('copies of a store that is being written hold all that was durable, and whole ticks only', async () => {
  const live = join(root, 'live')
  const database = await openDatabase(join(live, 'tenant', 'store'))
  writeFileSync(join(live, 'hot-key'), 'key')
  const [counts, padded] = [database.table<number>('counts'), database.table<[number, string]>('padded')]
  // With so many keys, the store also moves changes to its snapshot before the log is full.
  const write = (n: number) =>
    Promise.all([
      counts.put('n', n),
      padded.put(`${n % 20}`, [n, 'x'.repeat(100_000)]),
      ...Array.from({ length: 50 }, (_, index) => counts.put(`${n % 100}/${index}`, n)),
    ])
  await write(1)

  let isDone = false
  const args = ['--import', 'tsx', '--input-type=module', '--eval', copier, live, join(root, 'copy')]
  const copying = promisify(execFile)(process.execPath, args).finally(() => (isDone = true))
  /** For each copy, a count that was durable before it began. */
  const floors = [1]
  for (let n = 2; !isDone; n++) {
    await write(n)
    while (existsSync(join(root, `copy${floors.length - 1}`))) floors.push(n - 2)
  }
  await copying
  await database.close()

  const seen: number[] = []
  for (let index = 0; index < 12; index++) {
    const copy = await openDatabase(join(root, `copy${index}`, 'tenant', 'store'))
    const count = copy.table<number>('counts').get('n') ?? 0
    const latest = [...copy.table<[number, string]>('padded').entries()]
      .map(([, [n]]) => n)
      .sort((a, b) => b - a)
    await copy.close()
    expect(latest).toEqual(Array.from({ length: Math.min(20, count) }, (_, back) => count - back))
    expect(count).toBeGreaterThanOrEqual(floors[index] ?? 1)
    seen.push(count)
  }
  // The log holds about 40 of these writes, so it was emptied between the first copy and the last.
  expect(Math.max(...seen) - Math.min(...seen)).toBeGreaterThan(40)
  expect(readFileSync(join(root, 'copy0', 'hot-key'), 'utf8')).toBe('key')
})

test("it refuses an existing folder, one inside the source, and PostgreSQL's files, and leaves nothing", async () => {
  const [source, backups] = [join(root, 'source'), join(root, 'backups')]
  mkdirSync(join(source, 'database'), { recursive: true })
  await expect(backUp(source, root)).rejects.toThrow('already there')
  await expect(backUp(source, join(source, 'copy'))).rejects.toThrow('is inside')
  writeFileSync(join(source, 'database', 'PG_VERSION'), '18')
  await expect(backUp(source, join(backups, 'copy'))).rejects.toThrow('pg_dump')
  expect(readdirSync(backups)).toEqual([])
})
