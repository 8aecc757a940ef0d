import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { stopSignal } from '../cli/stop-signal.ts'
import { type Plan, runCampaign } from './campaign.ts'

function positive(text: string): number {
  const number = Number(text.replace(/[,_]/g, ''))
  if (number > 0) return number
  throw new InvalidArgumentError('Give a number above 0.')
}

const options = new Command('npm run chaos --')
  .description('Makes faults while buyers pay, then reconciles their journals, the stores and the chain.')
  .option('--seed <text>', 'fixes the order and the size of the faults', '1')
  .option('--calls <count>', 'paid calls to make', positive, 1_000_000)
  .option('--faults <count>', 'faults to make', positive, 500)
  .option('--buyers <count>', 'buyers on the SDK, beside two bridges and two agents', positive, 24)
  .option('--minutes <count>', 'when to stop, whatever has been reached', positive, 45)
  .parse()
  .opts<Omit<Plan, 'folder'>>()

const row = (name: string, count: number): void =>
  console.log(`  ${name.padEnd(40)} ${Math.round(count).toLocaleString('en-US').padStart(10)}`)

const folder = mkdtempSync(join(tmpdir(), 'farebox-chaos-'))
console.log(`Seed ${options.seed}, in ${folder}`)
const outcome = await runCampaign({
  ...options,
  folder,
  signal: stopSignal(),
  onProgress: (calls, faults, findings) =>
    console.log(
      `${calls} calls, ${faults} faults${findings.length > 0 ? `; found: ${findings.at(-1)}` : ''}`,
    ),
})

const faults = Object.values(outcome.faults).reduce((sum, count) => sum + count)
const sections = {
  Reached: {
    'paid calls': outcome.calls,
    faults,
    sessions: outcome.sessions,
    'tool runs': outcome.runs,
    seconds: outcome.seconds,
  },
  'Paid calls, by kind of buyer': outcome.callsBy,
  Faults: outcome.faults,
  'Attempts with no result': outcome.failures,
  Reconciled: {
    'served unpaid': outcome.servedUnpaid,
    'paid twice': outcome.paidTwice,
    'vouchers lost': outcome.vouchersLost,
    'side effects repeated': outcome.ranTwice,
    'paid once, and abandoned by the caller': outcome.abandoned,
  },
}
for (const [title, rows] of Object.entries(sections)) {
  console.log(`\n${title}`)
  for (const [name, count] of Object.entries(rows)) row(name, count)
}

const problems = [...outcome.findings]
if (outcome.calls < options.calls || faults < options.faults)
  problems.push('it stopped before the plan was met')
if (problems.length === 0) rmSync(folder, { recursive: true })
else console.log(`\nFailed, with ${problems.length} findings. The stores and logs are in ${folder}.`)
for (const problem of problems.slice(0, 40)) console.log(`  ${problem}`)
process.exit(problems.length === 0 ? 0 : 1)
