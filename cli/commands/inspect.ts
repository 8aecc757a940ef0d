import type { Command } from 'commander'
import { withHeaders } from '../authority/options.ts'
import { example } from '../options.ts'

export function registerInspect(program: Command): void {
  const command = program
    .command('inspect')
    .description('Show the delegations, actions and revocations in a file.')
    .argument('<file>', 'the file, or - for standard input')
  withHeaders(command).action(async (file, options) =>
    (await import('../authority/inspect.ts')).inspect(file, options),
  )
  example(command, 'farebox inspect agent.delegation')
}
