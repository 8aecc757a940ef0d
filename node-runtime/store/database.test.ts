import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { open } from 'lmdb'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { openDatabase } from './database.ts'

let folder: string
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'farebox-database-'))
})
afterEach(() => rmSync(folder, { recursive: true }))

async function fill(values: string[]) {
  const database = await openDatabase(folder)
  for (const [index, value] of values.entries()) await database.table('t').put(`${index}`, value)
  await database.close()
}

async function contents() {
  const database = await openDatabase(folder)
  const entries = [...database.table('t').entries()]
  await database.close()
  return Object.fromEntries(entries)
}

function damage(text: string) {
  const log = readFileSync(join(folder, 'log'))
  log[log.indexOf(text)] ^= 1
  writeFileSync(join(folder, 'log'), log)
}

test('shows a write at once, in order among older ones, and only in its own table', async () => {
  await fill(['zero', 'one', 'two'])
  const database = await openDatabase(folder)
  const table = database.table('t')
  const writes = [table.put('15', 'new'), table.remove('0'), database.table('t2').put('1', 'other')]
  expect([...table.entries()]).toEqual([
    ['1', 'one'],
    ['15', 'new'],
    ['2', 'two'],
  ])
  expect([...table.entries({ start: '10', end: '2' })]).toEqual([['15', 'new']])
  await Promise.all(writes)
  await database.close()
  expect(await contents()).toEqual({ 1: 'one', 15: 'new', 2: 'two' })
})

test('keeps any text, and values larger than its log', async () => {
  const values = [
    'line\nbreak "quoted" \u0000 \ud800 é😀',
    'x'.repeat(6_000_000),
    ...Array(12).fill('é'.repeat(300_000)),
    'last',
  ]
  await fill(values)
  expect(Object.values(await contents())).toEqual(values)
})

test('keeps raw texts that look like its own framing', async () => {
  const values = ['3 "t/0"\nabc', '\n', ' ', 'é😀\u0000']
  let database = await openDatabase(folder)
  await Promise.all(values.map((value, index) => database.texts('t').put(`${index}`, value)))
  await database.close()
  database = await openDatabase(folder)
  expect(Array.from(database.texts('t').entries(), ([, value]) => value)).toEqual(values)
  await database.close()
})

test('lets no older frame undo what moved to the snapshot while the log was in use', async () => {
  const database = await openDatabase(folder)
  const table = database.table('t')
  await table.put('a', 'old')
  const olderLog = readFileSync(join(folder, 'log'))
  await Promise.all(Array.from({ length: 3200 }, (_, key) => table.put(`${key}`, 'x'.repeat(1000))))
  await Promise.all([table.put('a', 'new'), table.put('b', 'new')])
  await database.close()
  // A backup reads the log first, so it can pair an older log with a newer snapshot.
  writeFileSync(join(folder, 'log'), olderLog)
  expect(await contents()).toMatchObject({ a: 'new', b: 'new', 3199: 'x'.repeat(1000) })
})

test('drops a last write that a crash tore, and keeps the rest', async () => {
  await fill(['first', 'second', 'torn'])
  damage('torn')
  expect(await contents()).toEqual({ 0: 'first', 1: 'second' })
})

test.each([
  ['a damaged log', () => damage('second'), /log is damaged/],
  ['a cut log', () => truncateSync(join(folder, 'log'), 100), /wrong size/],
  ['a missing log', () => rmSync(join(folder, 'log')), /no such file/],
  ['a missing snapshot', () => rmSync(join(folder, 'data.mdb')), /data.mdb is missing/],
  ['an emptied snapshot', () => truncateSync(join(folder, 'data.mdb')), /data.mdb is missing/],
  ['a snapshot cut in its first page', () => truncateSync(join(folder, 'data.mdb'), 40), /cut short/],
  ['a snapshot cut in its second page', () => truncateSync(join(folder, 'data.mdb'), 5000), /cut short/],
  [
    'a snapshot that lacks its last byte',
    () => truncateSync(join(folder, 'data.mdb'), statSync(join(folder, 'data.mdb')).size - 1),
    /cut short/,
  ],
  [
    'an overwritten snapshot',
    () => writeFileSync(join(folder, 'data.mdb'), 'x'.repeat(9000)),
    /not an LMDB file/,
  ],
])('refuses %s instead of starting empty', async (_name, harm, cause) => {
  await fill(['first', 'second', 'third'])
  harm()
  await expect(openDatabase(folder)).rejects.toThrow(cause)
  await expect(openDatabase(folder)).rejects.toThrow(/will not start empty/)
})

test('refuses a later format by name', async () => {
  await fill(['first'])
  const raw = open({ path: join(folder, 'data.mdb'), encoding: 'string' })
  await raw.put('format', '2')
  await raw.close()
  await expect(openDatabase(folder)).rejects.toThrow(/has format 2; this Farebox reads 1/)
})

test('belongs to one process, and keeps every acknowledged write whole through SIGKILL', async () => {
  const writer = `
    import { openDatabase } from ${JSON.stringify(new URL('database.ts', import.meta.url).href)}
    const table = (await openDatabase(${JSON.stringify(folder)})).table('t')
    for (let n = table.get('a') ?? 0; ; ) {
      n++
      const padding = Array.from({ length: 40 }, (_, key) => table.put(\`pad \${(n * 40 + key) % 5000}\`, 'x'.repeat(1000)))
      await Promise.all([table.put('a', n), ...padding, table.put('b', n)])
      console.log(n)
    }`
  for (const killAfter of [30, 78, 150, 260]) {
    const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', writer])
    let [acknowledged, seen] = [0, 0]
    await new Promise((resolve) => {
      createInterface(child.stdout).on('line', (line) => {
        acknowledged = Number(line)
        if (++seen === killAfter) resolve(undefined)
      })
    })
    await expect(openDatabase(folder)).rejects.toThrow(`in use by process ${child.pid}`)
    child.kill('SIGKILL')
    await once(child, 'close')
    const { a, b } = await contents()
    expect(a).toBeGreaterThanOrEqual(acknowledged)
    expect(b).toBe(a)
  }
})
