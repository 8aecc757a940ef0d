import { writeFile } from 'node:fs/promises'
import { cpus } from 'node:os'
import { Argument, Command } from 'commander'
import { chart } from './chart.ts'
import { type Figure, isMiss, line, type Suite } from './report.ts'

const suites: Record<string, () => Promise<{ run: Suite }>> = {
  'paid-call': () => import('./suites/paid-call.ts'),
  payloads: () => import('./suites/payloads.ts'),
  waiting: () => import('./suites/waiting.ts'),
  crowd: () => import('./suites/crowd.ts'),
  client: () => import('./suites/client.ts'),
  bridge: () => import('./suites/bridge.ts'),
  wrap: () => import('./suites/wrap.ts'),
  sell: () => import('./suites/sell.ts'),
  junk: () => import('./suites/junk.ts'),
  'x402-exact': () => import('./suites/x402-exact.ts'),
  gas: () => import('./suites/gas.ts'),
  audit: () => import('./suites/audit.ts'),
  commands: () => import('./suites/commands.ts'),
  agents: () => import('./suites/agents.ts'),
  market: () => import('./suites/market.ts'),
  pages: () => import('./suites/pages.ts'),
  'start-up': () => import('./suites/start-up.ts'),
  'fresh-clone': () => import('./suites/fresh-clone.ts'),
  tests: () => import('./suites/tests.ts'),
}

/** It takes as long as all the others together. */
const onRequest = 'tests'
const longestRunSeconds = 600

const command = new Command('npm run bench --')
  .addArgument(new Argument('[suites...]', `all but "${onRequest}" by default`).choices(Object.keys(suites)))
  .option('--check', 'exit with 1 when a figure misses its target')
  .option('--chart <file>', "draw the paid-call suite's rates as an SVG")
  .parse()
const options = command.opts<{ check?: true; chart?: string }>()
const isWhole = command.args.length === 0

console.log(`Node ${process.version}, ${cpus().length} cores, ${cpus()[0]?.model}`)
const figures: Figure[] = []
const misses: string[] = []

function report(heading: string, measured: Figure[]): void {
  console.log(measured.map(line).join('\n'))
  figures.push(...measured)
  misses.push(...measured.filter(isMiss).map(({ name }) => `${heading}: ${name.trim()}`))
}

for (const [name, load] of Object.entries(suites)) {
  if (isWhole ? name === onRequest : !command.args.includes(name)) continue
  console.log(`\n${name}`)
  const started = performance.now()
  try {
    report(name, await (await load()).run())
  } catch (error) {
    console.error(error)
    process.exitCode = 1
    misses.push(`${name}: it did not finish`)
  }
  console.log(`  (${Math.round((performance.now() - started) / 1000)} s)`)
}
if (isWhole) {
  console.log()
  report('all', [
    { name: 'This run', value: process.uptime(), unit: 's', target: { atMost: longestRunSeconds } },
  ])
}
if (options.chart) await writeFile(options.chart, chart('Calls a second', figures))
console.log(misses.length > 0 ? `\nMissed:\n  ${misses.join('\n  ')}` : '\nEvery target was met.')
process.exit(misses.length > 0 && options.check ? 1 : process.exitCode)
