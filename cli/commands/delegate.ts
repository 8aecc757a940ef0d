import type { Command } from 'commander'
import { httpUrls, withRelays } from '../authority/options.ts'
import { collect, example, wholeNumber } from '../options.ts'

export function registerDelegate(program: Command): void {
  const command = program
    .command('delegate')
    .description('Sign a delegation that lets an agent call some tools for a while.')
    .option('--agent <address>', "the agent's Bitcoin address (default: this machine's, once it is paired)")
    .option('--server <url>', 'an MCP endpoint that it may call; repeatable', httpUrls)
    .option(
      '--tool <names>',
      'tools there (default: all), or with no --server, on the paired market; separated by commas',
      collect,
    )
    .option('--max-calls <count>', 'the most calls for each server and tool named', wholeNumber(1))
    .option('--scope <scope>', 'a scope written out; repeatable', collect)
    .option('--expires <when>', 'such as 12h, 30d or 2030-01-31 (default: 7d)')
    .option('--key <file>', 'sign with this key')
    .option('--principal <address>', 'sign with this address in a wallet, and paste the signature')
    .option('--parent <file>', 'sub-delegate from this delegation, as its agent')
    .option('-o, --out <file>', 'a new file to write (default: named after the id)')
    .option('--node <endpoint>', 'register it with the node behind this endpoint; repeatable', httpUrls)
    .option('--publish', 'make it public on the relays')
  withRelays(command)
    .option('--permissive', 'allow scopes and keys that are not registered')
    .action(async (options) => (await import('../authority/delegate.ts')).delegate(options))
  example(
    command,
    'farebox delegate --key me.key --tool wordcount_s1 --expires 12h',
    'farebox delegate --key me.key --agent bc1q… --server https://example.com/mcp --tool search --max-calls 50',
  )
}
