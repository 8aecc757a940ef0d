import { cpus } from 'node:os'
import { Command } from 'commander'
import { isMiss, line, type Suite } from './report.ts'

const suites: Record<string, () => Promise<{ run: Suite }>> = {
  'paid-call': () => import('./suites/paid-call.ts'),
  payloads: () => import('./suites/payloads.ts'),
  waiting: () => import('./suites/waiting.ts'),
  crowd: () => import('./suites/crowd.ts'),
  client: () => import('./suites/client.ts'),
  bridge: () => import('./suites/bridge.ts'),
  sell: () => import('./suites/sell.ts'),
  junk: () => import('./suites/junk.ts'),
  'postgres-node': () => import('./suites/postgres-node.ts'),
  'x402-exact': () => import('./suites/x402-exact.ts'),
  gas: () => import('./suites/gas.ts'),
  audit: () => import('./suites/audit.ts'),
  agents: () => import('./suites/agents.ts'),
  search: () => import('./suites/search.ts'),
  indexer: () => import('./suites/indexer.ts'),
  pages: () => import('./suites/pages.ts'),
  hosting: () => import('./suites/hosting.ts'),
  'start-up': () => import('./suites/start-up.ts'),
  'fresh-clone': () => import('./suites/fresh-clone.ts'),
  tests: () => import('./suites/tests.ts'),
}

const command = new Command('npm run bench --')
  .argument('[suites...]', `any of ${Object.keys(suites).join(', ')}; all by default`)
  .option('--check', 'exit with 1 when a figure misses its target')
  .parse()

console.log(`Node ${process.version}, ${cpus().length} cores, ${cpus()[0]?.model}`)
let missed = false
for (const name of command.args.length > 0 ? command.args : Object.keys(suites)) {
  const load = suites[name] ?? command.error(`There is no suite named "${name}".`)
  console.log(`\n${name}`)
  const figures = await (await load()).run()
  console.log(figures.map(line).join('\n'))
  missed ||= figures.some(isMiss)
}
process.exit(missed && command.opts().check ? 1 : 0)
