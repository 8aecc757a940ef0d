import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Command } from 'commander'
import { allCommands } from '../../cli/all-commands.ts'
import * as BitcoinKey from '../../sdk/protocol/BitcoinKey.ts'
import * as McpScope from '../../sdk/protocol/McpScope.ts'
import { crypto, grant } from '../../test/delegation.ts'
import { type Buyers, startBuyers } from '../buyers.ts'
import { bin, runNode } from '../command.ts'
import { type Figure, median, type Suite } from '../report.ts'

/** The faster run counts, as the first may find its files on the disk and not in memory. */
const rounds = 2

/** What a run prints, and its arguments. A `refused` one loads all its code, and then stops at its input. */
type Trial = [kind: 'real' | 'refused', prints: RegExp, ...args: string[]]

function trialsFor({ market, node }: Buyers): Record<string, Trial> {
  const { id, endpoint } = node.service
  const broken = ['--config', 'broken.json']
  const unset: Trial = ['refused', /DATABASE_URL/]
  return {
    up: ['refused', /broken\.json/, '--data', 'broken.json'],
    demo: ['refused', /mkdtemp/],
    connect: ['real', /Paired with/, '--market', market.url, '--no-browser'],
    mcp: ['real', /^$/],
    search: ['real', /echo_s/, 'echo', '--market', market.url],
    call: ['real', /^hello\nThis call cost/, `echo_s${id}`, '{"text":"hello"}'],
    budget: ['real', /^Spent \$0\.00/],
    sessions: ['real', /open/],
    sell: ['refused', /is not JSON/, ...broken, '--market', market.url],
    node: ['refused', /is not JSON/, ...broken],
    backup: ['refused', /is not JSON/, 'broken.json', 'copy'],
    'move-store': ['refused', /is not JSON/, ...broken],
    key: ['real', /^bc1q/, 'my.key'],
    delegate: [
      'real',
      /^Delegation/,
      '--key',
      'my.key',
      '--agent',
      grant().agent.address,
      '--server',
      endpoint,
    ],
    revoke: ['real', /is revoked/, 'ended.json', '--key', 'my.key'],
    wrap: ['real', /^$/, endpoint, '--key', 'my.key', '--delegation', 'live.json'],
    scope: ['real', /^mcp:invoke\(tool=a\)/, 'mcp:invoke(tool=a)'],
    subscope: ['real', /^OK/, 'mcp:invoke', 'mcp:invoke(tool=a)'],
    audit: ['real', /no records/],
    verify: ['real', /^OK/, 'live.json'],
    inspect: ['real', /mcp:invoke/, 'live.json'],
    anchor: ['refused', /calendar/, 'live.json'],
    deploy: ['refused', /--(?:chain|rpc|treasury)/],
    web: unset,
    worker: unset,
    host: unset,
  }
}

async function writeInputs(folder: string, server: string): Promise<void> {
  const key = BitcoinKey.generate(crypto)
  const terms = { agent: BitcoinKey.parse(crypto, key), scopes: [McpScope.grant({ server })] }
  await mkdir(folder)
  await writeFile(join(folder, 'my.key'), key)
  await writeFile(join(folder, 'broken.json'), '{')
  for (const name of ['live.json', 'ended.json'])
    await writeFile(join(folder, name), JSON.stringify(grant(terms).wire))
}

/** Every registered command as it is built, from launch to exit, on a machine that is paired with a budget. */
export const run: Suite = async () => {
  const program = new Command()
  for (const register of allCommands) register(program)
  const buyers = await startBuyers()
  try {
    const cwd = join(buyers.folder, 'work')
    const [{ home }] = await Promise.all([
      buyers.pair('home'),
      writeInputs(cwd, buyers.node.service.endpoint),
    ])
    // With no temporary folder, `demo` stops short of starting a stack.
    const env = { FAREBOX_HOME: home, HOME: cwd, TMPDIR: join(cwd, 'absent') }
    async function time(prints: RegExp, ...args: string[]): Promise<number> {
      const { output, ms } = await runNode(args, cwd, env)
      if (!prints.test(output)) throw new Error(`${args.join(' ')} printed: ${output}`)
      return ms
    }

    const trials = trialsFor(buyers)
    const helps: number[] = []
    const runs = new Map([['node -e 0', () => time(/^$/, '-e', '0')]])
    for (const name of program.commands.map((command) => command.name())) {
      const trial = trials[name]
      if (!trial) throw new Error(`The suite has no trial of "farebox ${name}".`)
      const [kind, prints, ...args] = trial
      helps.push(await time(/Example/, bin, name, '--help'))
      runs.set(kind === 'real' ? name : `${name}, until it refuses its input`, () =>
        time(prints, bin, name, ...args),
      )
    }
    const samples = new Map([...runs.keys()].map((name): [string, number[]] => [name, []]))
    for (let round = 0; round < rounds; round++)
      for (const [name, once] of runs) samples.get(name)?.push(await once())
    const figures = [...samples].map(
      ([name, times]): Figure => ({ name, value: Math.min(...times), unit: 'ms' }),
    )
    return figures.toSpliced(1, 0, {
      name: `--help, the median of ${helps.length}`,
      value: median(helps),
      unit: 'ms',
    })
  } finally {
    await buyers.stop()
  }
}
