import type { Command } from 'commander'
import { collect, configOption, example, price, stackOption, wholeNumber } from '../options.ts'
import type { Flags } from '../sell/flags.ts'

export function registerSell(program: Command): void {
  const command = program
    .command('sell')
    .description('Put an MCP server, a REST API or your own tools on sale. Run it again to change anything.')
    .argument(
      '[source...]',
      'a command (after --), an MCP URL, an mcpServers file, an OpenAPI file or URL, or a module of tools',
    )
    .option(
      '--price <[tool=]dollars>',
      'the price of a call, or "free", for all tools or for one; repeatable',
      (text, earlier?: string[]) => collect(price(text), earlier),
    )
    .option('--only <tools>', 'sell just these, separated by commas', collect)
    .option('--all', 'also sell the tools that an earlier run left out')
    .option('--name <text>', "the listing's name (default: the server's own)")
    .option('--summary <text>', 'a line about it for the catalogue')
    .option('--category <name>', 'its category in the catalogue (default: mcp:tools)')
    .option('--server <name>', 'which entry of an mcpServers file, or which earlier upstream')
    .option(
      '--env <NAME[=value]>',
      "give the command a variable, by default with this shell's value",
      collect,
    )
    .option('--header <name: value>', 'send a header with every request to the upstream', collect)
    .option('--credential <[scheme=]VARIABLE>', "the variable that holds the REST API's key", collect)
    .option('--openapi', 'the URL is an OpenAPI document, whatever it looks like')
    .option('--base-url <url>', "where the REST API is, in place of its document's servers")
    .option('--rehearse <tool>', 'rehearse this tool, even if it has side effects')
    .option('--args <json>', 'the arguments for --rehearse')
    .option('--no-rehearse', 'make no call')
    .option('--market <url>', 'the marketplace (default: the last one, or the local stack)')
    .addOption(stackOption)
    .option('--endpoint <url>', 'the public HTTPS address that reaches the node')
    .option('--port <number>', "the node's port", wholeNumber(1, 65_535))
    .option('--owner-key-file <file>', "the owner's private key, unless it is in FAREBOX_OWNER_KEY")
    .addOption(configOption)
    .option('--start', 'run the node afterwards (the default in a terminal)')
    .option('--no-start', 'only print the command that runs it')
    .option('--yes', 'ask nothing')
    .action(async (words: string[], flags: Flags) => {
      const { sell } = await import('../sell/sell.ts')
      const isTerminal = Boolean(process.stdin.isTTY && process.stdout.isTTY)
      const ask = isTerminal && !flags.yes ? (await import('../questions.ts')).questions : undefined
      await sell(words, { ...flags, start: flags.start ?? isTerminal }, { env: process.env, ask })
    })
  example(
    command,
    'farebox sell --price 0.002 -- npx -y @modelcontextprotocol/server-memory',
    'farebox sell openapi.yaml --credential API_KEY --price 0.001 --price createReport=0.05',
    'farebox sell tools.mjs --price 0.002',
  )
}
