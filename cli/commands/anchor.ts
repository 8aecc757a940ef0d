import type { Command } from 'commander'
import { httpUrls, withHeaders } from '../authority/options.ts'
import { example } from '../options.ts'

export function registerAnchor(program: Command): void {
  const command = program
    .command('anchor')
    .description(
      "Timestamp a file's actions and revocations in Bitcoin. Run it again later to upgrade the proofs.",
    )
    .argument('<file>', 'an exported log, a pair or one envelope; it is rewritten')
    .option(
      '--calendar <url>',
      'an OpenTimestamps calendar; repeatable (default: FAREBOX_CALENDARS)',
      httpUrls,
    )
  withHeaders(command).action(async (file, options) =>
    (await import('../authority/anchor.ts')).anchor(file, options),
  )
  example(
    command,
    'farebox anchor calls.jsonl --calendar https://calendar.example.com --headers headers.json',
  )
}
