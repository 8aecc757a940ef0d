import type { Command } from 'commander'
import { httpUrl } from '../authority/options.ts'
import { example } from '../options.ts'

export function registerAudit(program: Command): void {
  const command = program
    .command('audit')
    .description("Export this machine's log of delegated calls, or your records on a node, as JSON Lines.")
    .option('-o, --out <file>', 'a new file to write (default: standard output)')
    .option(
      '--node <endpoint>',
      'ask the node behind this MCP endpoint, with --key or FAREBOX_NODE_TOKEN',
      httpUrl,
    )
    .option('--key <file>', "a principal's key")
    .option('--principal <address>', 'which of its addresses a bare key stands for')
    .action(async (options) => (await import('../authority/audit.ts')).audit(options))
  example(command, 'farebox audit --out calls.jsonl')
}
