import type { Command } from 'commander'
import { dollars, example, wholeNumber } from '../options.ts'

export function registerCall(program: Command): void {
  const command = program
    .command('call')
    .description('Call a tool, paying from the paired budget. A call that fails is free.')
    .argument('<tool>', 'as search shows it, or its own name if only one service has it')
    .argument('[arguments]', 'a JSON object, @FILE, or - for stdin', '{}')
    .option('--service <id>', 'the service that has the tool', wholeNumber(1))
    .option('--max-price <dollars>', 'the most to pay; it also accepts a price that has risen', dollars)
    .option('--idempotency-key <key>', 'running this again with the same key pays nothing more')
    .option('--json', 'print JSON: the result, its cost and what is left')
    .addHelpText(
      'after',
      '\nThe result goes to stdout and its cost to stderr. The session stays open for the next call.',
    )
    .action(async (name, source, flags) => (await import('../buy/call.ts')).call(name, source, flags))
  example(command, `farebox call wordcount_s1 '{"text": "four words right here"}'`)
}
