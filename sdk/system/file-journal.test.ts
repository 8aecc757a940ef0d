import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { build } from 'esbuild'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { fileJournal } from './file-journal.ts'

let root: string
let folder: string
beforeEach(() => {
  root = fs.mkdtempSync(join(tmpdir(), 'farebox-journal-'))
  folder = join(root, 'journal')
})
afterEach(() => fs.rmSync(root, { recursive: true }))

test('processes lose no update through rewrites of the log, while one is killed', async () => {
  const script = join(root, 'count.mjs')
  const contents = `
    import { writeSync } from 'node:fs'
    import { fileJournal } from './file-journal.ts'
    const journal = fileJournal(process.argv[2])
    for (let done = 0; done < Number(process.argv[3]); done++) {
      const { n } = await journal.update('count', (last) => ({ n: (last?.n ?? 0) + 1, padding: 'x'.repeat(4000) }))
      writeSync(1, n + '\\n')
    }`
  await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile: script,
  })
  const outputs = [1000, 1000, 1000, Number.POSITIVE_INFINITY].map(async (count) => {
    const child = spawn(process.execPath, [script, folder, String(count)], {
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    let text = ''
    child.stdout.on('data', (chunk) => {
      text += chunk
      if (count > 1000 && text.length > 2000) child.kill('SIGKILL')
    })
    await once(child, 'close')
    return text.split('\n').filter(Boolean)
  })
  const counts = await Promise.all(outputs)
  expect(counts.slice(0, 3).map(({ length }) => length)).toEqual([1000, 1000, 1000])
  expect(new Set(counts.flat()).size).toBe(counts.flat().length)
  const stored = await fileJournal<{ n: number }>(folder).get('count')
  // The killed process may have stored one that it never printed.
  expect([0, 1]).toContain(Number(stored?.n) - counts.flat().length)
  const logs = fs.readdirSync(folder).filter((name) => name.endsWith('.log'))
  expect(logs).toHaveLength(1)
  expect(Number.parseInt(String(logs[0]), 10)).toBeGreaterThan(2)
})

test('goes on after a line that a crash cut short', async () => {
  await fileJournal(folder).update('a', () => 1)
  fs.appendFileSync(join(folder, '1.log'), '\n{"seq":2,"by":"x","key":"a","val')
  await fileJournal(folder).update('b', () => 2)
  expect(await fileJournal(folder).list('')).toEqual([
    ['a', 1],
    ['b', 2],
  ])
})

test('finishes a rewrite whose process died after sealing the log', async () => {
  await fileJournal(folder).update('a', () => 1)
  fs.appendFileSync(join(folder, '1.log'), '\n{"sealed":true}\n{"seq":2,"by":"x","key":"a","value":"late"}\n')
  expect(await fileJournal(folder).get('a')).toBe(1)
  expect(fs.readdirSync(folder)).toEqual(['2.log'])
})

test.each([
  ['a line in the middle is spoilt', (text: string) => text.replace('{"seq":1', '#"seq":1'), /is damaged/],
  ['it is empty', () => '', /is damaged/],
  ['its format is newer', (text: string) => text.replace('"format":1', '"format":2'), /has format 2/],
])('refuses a log when %s, and never starts empty', async (_name, spoil, message) => {
  for (const total of [1, 2]) await fileJournal(folder).update('total', () => total)
  const path = join(folder, '1.log')
  fs.writeFileSync(path, spoil(fs.readFileSync(path, 'utf8')))
  await expect(fileJournal(folder).update('total', () => 0)).rejects.toThrow(message)
})

test('is readable by its owner alone', async () => {
  await fileJournal(folder).update('a', () => 1)
  expect([folder, join(folder, '1.log')].map((path) => fs.statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ])
})

test('keeps long values out of the log, and removes their files when they go', async () => {
  const [one, other] = [fileJournal<string>(folder), fileJournal<string>(folder)]
  const values = () => fs.readdirSync(join(folder, 'values'))
  await one.update('a', () => 'a'.repeat(100_000))
  await other.update('a', (before) => `${before}b`)
  expect(await one.list('')).toEqual([['a', `${'a'.repeat(100_000)}b`]])
  expect(fs.statSync(join(folder, '1.log')).size).toBeLessThan(1000)
  expect(values()).toHaveLength(1)
  await one.update('a', () => undefined)
  expect(values()).toEqual([])
})

test('a rewrite keeps long values, and drops the files that a dead process left', async () => {
  const journal = fileJournal<string>(folder)
  await journal.update('long', () => 'a'.repeat(100_000))
  const values = join(folder, 'values')
  fs.writeFileSync(join(values, 'stray.json'), '1')
  for (const name of fs.readdirSync(values)) fs.utimesSync(join(values, name), 0, 0)
  for (let n = 0; n < 600; n++) await journal.update('filler', () => `${n}`.padEnd(8000))
  expect(fs.readdirSync(folder).sort()).toEqual(['2.log', 'values'])
  expect(fs.readdirSync(values)).toHaveLength(1)
  expect(await fileJournal(folder).get('long')).toHaveLength(100_000)
})

test('refuses a rewritten log that has lost its end', async () => {
  for (const key of ['a', 'b']) await fileJournal(folder).update(key, () => 1)
  fs.appendFileSync(join(folder, '1.log'), '\n{"sealed":true}\n')
  await fileJournal(folder).get('a')
  fs.truncateSync(join(folder, '2.log'), fs.statSync(join(folder, '2.log')).size - 5)
  await expect(fileJournal(folder).get('b')).rejects.toThrow(/is damaged/)
})
