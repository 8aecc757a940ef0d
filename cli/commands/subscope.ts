import type { Command } from 'commander'
import { example } from '../options.ts'

export function registerSubscope(program: Command): void {
  const command = program
    .command('subscope')
    .description('Say whether a granted scope admits an exercised one. Exits with 0 if it does.')
    .argument('<granted>', 'the scope that a delegation gives')
    .argument('<exercised>', 'the scope that an action or a sub-delegation asks for')
    .option('--permissive', 'allow scopes and keys that are not registered')
    .action(async (granted: string, exercised: string, { permissive }: { permissive?: boolean }) => {
      const Scope = await import('../../sdk/protocol/Scope.ts')
      const mode = permissive ? 'permissive' : 'strict'
      Scope.assertAdmits(Scope.parse(granted.trim(), mode), Scope.parse(exercised.trim(), mode))
      console.log('OK: the grant admits it.')
    })
  example(command, "farebox subscope 'ln:send(max_sats<=1000)' 'ln:send(max_sats=500)'")
}
