import { realpathSync } from 'node:fs'
import { type Command, InvalidArgumentError } from 'commander'
import type { McpClient } from '../../sdk/bridge/installers.ts'

interface Flags {
  market?: string
  owner?: string
  budget?: string
  dailyCap?: string
  topPrice?: string
  demo?: true
  browser: boolean
  install?: McpClient[]
  delegation?: string
}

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

/** `scriptFor` gives the path by which MCP clients will start this program. */
export function registerConnect(
  program: Command,
  scriptFor: (home: string) => string = () => realpathSync(process.argv[1] ?? ''),
): void {
  program
    .command('connect')
    .description('Pair this machine with a budget, and set up Claude or Cursor to use it.')
    .option('--market <url>', 'the marketplace; needed only the first time')
    .option('--owner <address>', "take only this wallet's approval (default: the first)")
    .option('--budget <dollars>', 'the budget to suggest to its owner (default: 5)')
    .option('--daily-cap <dollars>', 'the most to spend in a day (default: the budget)')
    .option('--top-price <dollars>', 'the most to pay for a call (default: the budget)')
    .option('--demo', 'fund the budget with test money and no browser; local chain only')
    .option('--delegation <file>', "make every call under this delegation to the machine's agent address")
    .option('--no-browser', 'print the link without opening it')
    .option('--install <clients>', `add the bridge to ${clients.join(', ')} or all`, readClients)
    .addHelpText(
      'after',
      '\nThe key is made here and stays in FAREBOX_HOME, by default your config folder.\n\n' +
        'Example:\n  farebox connect --market http://127.0.0.1:3000 --budget 5 --demo --install claude-code',
    )
    .action(async (flags: Flags) => {
      const [{ connect }, { install, mcpClients }, { homeFolder }, Amount] = await Promise.all([
        import('../../sdk/bridge/connect.ts'),
        import('../../sdk/bridge/installers.ts'),
        import('../../sdk/system/home.ts'),
        import('../../sdk/protocol/Amount.ts'),
      ])
      const [budget, dailyCap, topPrice] = [flags.budget, flags.dailyCap, flags.topPrice].map((text) =>
        text === undefined ? undefined : Amount.parse(text),
      )
      const { address } = await import('../../sdk/protocol/Deployment.ts')
      const owner = address.optional().safeParse(flags.owner?.trim())
      if (!owner.success) throw new Error('--owner takes a wallet address: 0x and 40 hex digits.')
      const home = homeFolder()
      const { readAllObjects } = await import('../../sdk/system/json-file.ts')
      const delegation = flags.delegation && (await readAllObjects(flags.delegation))
      const pairing = await connect({
        home,
        market: flags.market,
        owner: owner.data,
        limits: { budget, dailyCap, topPrice },
        demo: flags.demo ?? false,
        say: console.log,
        async ask(link) {
          console.log(`Approve the budget in your wallet at\n\n  ${link}\n\nWaiting for the approval…`)
          // With no browser to open, as over SSH, the printed link does as well.
          if (flags.browser) await (await import('open')).default(link).catch(() => {})
        },
      })
      console.log(`Paired with ${pairing.market}. The key is in ${home}.`)
      const { agentOf } = await import('../../sdk/bridge/pairing.ts')
      console.log(`The agent's address, for delegations, is ${agentOf(pairing).address}.`)
      if (delegation) {
        const { adoptDelegation } = await import('../../sdk/bridge/delegation.ts')
        const { leaf } = await adoptDelegation(home, pairing, delegation)
        console.log(`Calls are made under delegation ${leaf.id}, until ${leaf.envelope.expires_at}.`)
      }

      // The folder is named because a desktop app doesn't see the variables of this shell.
      const launch = {
        command: process.execPath,
        args: [...process.execArgv, scriptFor(home), 'mcp'],
        env: { FAREBOX_HOME: home },
      }
      if (!flags.install) {
        console.log(`\n${JSON.stringify({ mcpServers: { farebox: launch } }, null, 2)}\n`)
        console.log("Add that to your MCP client's config, or have it added:")
        for (const client of clients)
          console.log(`  farebox connect --install ${client.padEnd(15)} ${mcpClients[client].path()}`)
      }
      for (const client of new Set(flags.install)) {
        const { title, path } = mcpClients[client]
        try {
          install(path(), launch)
          console.log(`Added Farebox to ${path()}. Restart ${title} to use it.`)
        } catch (error) {
          console.error(`farebox: ${(error as Error).message}`)
          process.exitCode = 1
        }
      }
    })
}
