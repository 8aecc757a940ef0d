import { type Command, InvalidArgumentError } from 'commander'
import type { Flags } from '../sell/flags.ts'
import { dataOption } from './up.ts'

const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text]

function port(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) > 0 && Number(text) < 65_536) return Number(text)
  throw new InvalidArgumentError('Give a port from 1 to 65535.')
}

export function registerSell(program: Command): void {
  program
    .command('sell')
    .description('Put an MCP server or a REST API on sale. Run it again to change anything.')
    .argument(
      '[source...]',
      'a command (after --), an MCP URL, an mcpServers file, or an OpenAPI file or URL',
    )
    .option('--price <[tool=]dollars>', 'the price of a call, for all tools or for one; repeatable', repeated)
    .option('--only <tools>', 'sell just these, separated by commas', repeated)
    .option('--all', 'also sell the tools that an earlier run left out')
    .option('--name <text>', "the listing's name (default: the server's own)")
    .option('--summary <text>', 'a line about it for the catalogue')
    .option('--category <name>', 'its category in the catalogue (default: mcp:tools)')
    .option('--server <name>', 'which entry of an mcpServers file, or which earlier upstream')
    .option(
      '--env <NAME[=value]>',
      "give the command a variable, by default with this shell's value",
      repeated,
    )
    .option('--header <name: value>', 'send a header with every request to the upstream', repeated)
    .option('--credential <[scheme=]VARIABLE>', "the variable that holds the REST API's key", repeated)
    .option('--openapi', 'the URL is an OpenAPI document, whatever it looks like')
    .option('--base-url <url>', "where the REST API is, in place of its document's servers")
    .option('--rehearse <tool>', 'rehearse this tool, even if it has side effects')
    .option('--args <json>', 'the arguments for --rehearse')
    .option('--no-rehearse', 'make no call')
    .option('--market <url>', 'the marketplace (default: the last one, or the local stack)')
    .addOption(dataOption)
    .option('--endpoint <url>', 'the public HTTPS address that reaches the node')
    .option('--port <number>', "the node's port", port)
    .option('--owner-key-file <file>', "the owner's private key, unless it is in FAREBOX_OWNER_KEY")
    .option('-c, --config <file>', "the node's config file", 'farebox-node.json')
    .option('--start', 'run the node afterwards (the default in a terminal)')
    .option('--no-start', 'only print the command that runs it')
    .option('--yes', 'ask nothing')
    .addHelpText(
      'after',
      '\nExamples:\n  farebox sell --price 0.002 -- npx -y @modelcontextprotocol/server-memory\n' +
        '  farebox sell openapi.yaml --credential API_KEY --price 0.001 --price createReport=0.05',
    )
    .action(async (words: string[], flags: Flags) => {
      const { sell } = await import('../sell/sell.ts')
      const isTerminal = Boolean(process.stdin.isTTY && process.stdout.isTTY)
      const ask = isTerminal && !flags.yes ? (await import('../sell/questions.ts')).questions : undefined
      await sell(words, { ...flags, start: flags.start ?? isTerminal }, { env: process.env, ask })
    })
}
