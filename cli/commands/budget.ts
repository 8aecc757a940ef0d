import type { Command } from 'commander'
import { example } from '../options.ts'

export function registerBudget(program: Command): void {
  const command = program
    .command('budget')
    .description('Show what has been spent, what is locked in open sessions and what is free.')
    .option('--json', 'print JSON')
    .action(async (flags) => (await import('../buy/budget.ts')).budget(flags))
  example(command, 'farebox budget --json')
}
