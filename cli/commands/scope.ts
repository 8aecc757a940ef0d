import type { Command } from 'commander'
import { example } from '../options.ts'

export function registerScope(program: Command): void {
  const command = program
    .command('scope')
    .description("Check a scope's grammar and print its canonical form.")
    .argument('<scope>', 'the scope, in quotes')
    .option('--permissive', 'allow scopes and keys that are not registered')
    .action(async (text: string, { permissive }: { permissive?: boolean }) => {
      const Scope = await import('../../sdk/protocol/Scope.ts')
      console.log(Scope.format(Scope.parse(text.trim(), permissive ? 'permissive' : 'strict')))
    })
  example(command, "farebox scope 'mcp:invoke(tool=search,server=https://example.com/mcp)'")
}
