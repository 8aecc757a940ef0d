import { realpathSync } from 'node:fs'
import { type Command, InvalidArgumentError } from 'commander'
import type { McpClient } from '../../sdk/bridge/installers.ts'
import { dollars, example } from '../options.ts'

const clients: McpClient[] = ['claude-code', 'claude-desktop', 'cursor']

function readClients(text: string, earlier: McpClient[] = []): McpClient[] {
  const names = text
    .toLowerCase()
    .split(',')
    .map((name) => name.trim().replace(/[\s_]+/g, '-'))
  const chosen = clients.filter((client) => names.includes(client) || names.includes('all'))
  if (names.every((name) => name === 'all' || chosen.some((client) => client === name)))
    return [...earlier, ...chosen]
  throw new InvalidArgumentError(`Choose from ${clients.join(', ')} and all.`)
}

/** A shell leaves 0 of `$10`. */
function limit(text: string): string {
  if (text === '0') throw new InvalidArgumentError('It must be more than 0.')
  return dollars(text)
}

/** `scriptFor` gives the path by which MCP clients will start this program. */
export function registerConnect(
  program: Command,
  scriptFor: (home: string) => string = () => realpathSync(process.argv[1] ?? ''),
): void {
  const command = program
    .command('connect')
    .description('Pair this machine with a budget, and set up Claude or Cursor to use it.')
    .argument('[market]', 'the same as --market')
    .option('--market <url>', 'the marketplace (default: the paired one, or the local stack)')
    .option('--owner <address>', "take only this wallet's approval (default: the first)")
    .option('--budget <dollars>', 'the budget to suggest to its owner (default: 5)', limit)
    .option('--daily-cap <dollars>', 'the most to spend in a day (default: the budget)', limit)
    .option('--top-price <dollars>', 'the most to pay for a call (default: the budget)', limit)
    .option('--demo', 'fund the budget with play money and no browser; local chain only')
    .option('--delegation <file>', "make every call under this delegation to the machine's agent address")
    .option('--no-delegation', 'stop doing so, unless the budget names the delegation')
    .option('--no-browser', 'print the link without opening it')
    .option('--install <clients>', `add the bridge to ${clients.join(', ')} or all`, readClients)
    .addHelpText('after', '\nThe key is made here and stays in FAREBOX_HOME, by default your config folder.')
    .action(async (market, flags) =>
      (await import('../buy/connect.ts')).connectMachine({ market, ...flags }, scriptFor),
    )
  example(
    command,
    'farebox connect --demo --install claude-code',
    'farebox connect --market https://market.example --budget 20 --daily-cap 2 --install all',
  )
}
