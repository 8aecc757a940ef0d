import type { Command } from 'commander'
import { example } from '../options.ts'

export function registerSessions(program: Command): void {
  const command = program
    .command('sessions')
    .description("List the budget's open and recent sessions.")
    .option('--settle', 'first settle and rate the idle ones, and reclaim those that have expired')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('../buy/sessions.ts')).sessions(flags))
  example(command, 'farebox sessions --settle')
}
