import { spawnSync } from 'node:child_process'
import { chmodSync, lstatSync, mkdirSync, mkdtempSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { runUp } from '../test/stack.ts'
import { run } from './project.ts'

const pages = ['/', '/services/1', '/budgets', '/connect', '/delegations', '/delegations/new', '/audit']
const morePages = ['/agents', '/agents/new', '/operate', '/stake', '/icon.svg', '/connect/farebox.mcpb']

/** Each path with the time of its last change. A folder's time also tells of a file that came and went. */
function changeTimes(folder: string, times = new Map<string, bigint>()): Map<string, bigint> {
  const stats = lstatSync(folder, { bigint: true })
  times.set(folder, stats.ctimeNs)
  if (stats.isDirectory()) for (const name of readdirSync(folder)) changeTimes(join(folder, name), times)
  return times
}

/**
 * Runs a project's `farebox up` on the given Node, has it serve the marketplace and paid calls, and checks that
 * neither the project, the working folder, HOME nor TMPDIR changes, while it runs or as it stops.
 */
export async function expectStackToWork(project: string, node = process.execPath): Promise<void> {
  const place = mkdtempSync(join(dirname(project), 'run-'))
  const [data, cwd, HOME, TMPDIR] = ['data', 'work', 'home', 'tmp'].map((name) => join(place, name))
  for (const folder of [cwd, HOME, TMPDIR]) mkdirSync(folder)
  // A root that may not mount has to let PostgreSQL's user reach the installed programs.
  if (process.getuid?.() === 0 && spawnSync('unshare', ['--mount', 'true']).status !== 0) {
    chmodSync(dirname(project), 0o755)
  }
  const look = () => new Map([project, cwd, HOME, TMPDIR].flatMap((folder) => [...changeTimes(folder)]))
  const before = look()
  const changed = () => [...look()].filter(([path, time]) => before.get(path) !== time).map(([path]) => path)

  const farebox = join(project, 'node_modules/.bin/farebox')
  const up = await runUp({ command: [node, farebox, 'up'], data, cwd, env: { HOME, TMPDIR } })
  onTestFinished(up.stop)
  const { web } = up.file
  const catalogue = await (await fetch(web)).text()
  expect(catalogue).toMatch(/Demo tools.*wordcount/s)
  const assets = catalogue.match(/\/_next\/static\/[^"\\]+/g) ?? []
  expect(assets).not.toEqual([])
  for (const path of new Set([...pages, ...morePages, ...assets])) {
    const response = await fetch(web + path)
    expect([path, response.status, (await response.blob()).size > 0]).toEqual([path, 200, true])
  }
  expect(await run(cwd, node, farebox, 'demo', '--data', data)).toMatch(
    /Using the stack.*voucher \$1\.00 .*→ 4\n.*Operator +\$2\.85/s,
  )
  expect(changed()).toEqual([])

  await up.stop()
  expect([up.process.exitCode, changed()]).toEqual([0, []])
}
