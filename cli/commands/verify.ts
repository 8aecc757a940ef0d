import type { Command } from 'commander'
import { withHeaders, withRelays } from '../authority/options.ts'
import { example, wholeNumber } from '../options.ts'

export function registerVerify(program: Command): void {
  const command = program
    .command('verify')
    .description(
      'Check a delegation, a [delegation, action] pair or an audit log. Exits with 0 only if all of it holds.',
    )
    .argument('<file>', 'the file, or - for standard input')
    .option('--as-of-signed-at', "judge an action at the time that it claims, as a log's calls always are")
    .option('--invocation <file>', 'the {server, tool, arguments} that the action should be for')
    .option('--revocations <file>', 'all known revocations, as a JSON array; no relay is then asked')
  withHeaders(
    withRelays(command).option(
      '--quorum <count>',
      'relays that must answer (default: all but one)',
      wholeNumber(1),
    ),
  )
    .option('--permissive', 'allow scopes and keys that are not registered')
    .option('--json', 'print the report as JSON')
    .action(async (file, options) => (await import('../authority/verify.ts')).verify(file, options))
  example(command, 'farebox verify pair.json --as-of-signed-at --revocations revs.json')
}
