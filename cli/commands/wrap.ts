import type { Command } from 'commander'
import { httpUrl } from '../authority/options.ts'
import { example } from '../options.ts'

export function registerWrap(program: Command): void {
  const command = program
    .command('wrap')
    .description('Serve a remote MCP server over stdio, signing each call under a delegation.')
    .argument(
      '<url>',
      'the Streamable HTTP endpoint; FAREBOX_WRAP_TOKEN is sent to it as a bearer token',
      httpUrl,
    )
    .option('--delegation <file>', "the delegation (default: the paired agent's)")
    .option('--key <file>', "its agent's key (default: the paired agent's)")
    .action(async (url, options) => (await import('../authority/wrap.ts')).wrap(url, options))
  example(
    command,
    'claude mcp add search -- farebox wrap https://example.com/mcp --delegation ~/agent.delegation --key ~/agent.key',
  )
}
