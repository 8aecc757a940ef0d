// `npm test`, and with `--install` the install checks too. Whatever can't keep the cores busy has company.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { constants, getPriority, setPriority } from 'node:os'
import { parseArgs } from 'node:util'

const { install } = parseArgs({ options: { install: { type: 'boolean' } } }).values
const vitest = ['node_modules/vitest/vitest.mjs', 'run']

/** @type {string[]} */
const failed = []

/** @param {string} name @param {string[]} args @param {boolean} [isBeside] yields the cores to the rest, and holds its output until it ends */
async function run(name, args, isBeside = false) {
  const child = spawn(process.execPath, args, { stdio: isBeside ? 'pipe' : 'inherit' })
  if (isBeside) setPriority(child.pid, Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL))
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk) => (output += chunk))
  const [code] = await once(child, 'close')
  process.stdout.write(output)
  if (code !== 0) failed.push(name)
  return code === 0
}

const contracts = run('contracts', ['--import', 'tsx', 'contracts/scripts/forge.ts', 'test'], true)
if (await run('build', ['scripts/prepare.js', 'cli', 'bridge', 'web'])) {
  await run('vitest', vitest)
  await Promise.all([
    run('playwright', ['node_modules/@playwright/test/cli.js', 'test']),
    install && run('install', [...vitest, '--config', 'packaging/vitest.config.ts'], true),
  ])
}
await contracts
console.log(failed.length > 0 ? `\nFailed: ${failed.join(', ')}.` : '\nAll tests passed.')
process.exitCode = failed.length > 0 ? 1 : 0
