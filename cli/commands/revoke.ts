import type { Command } from 'commander'
import { httpUrls, withRelays } from '../authority/options.ts'
import { example } from '../options.ts'

export function registerRevoke(program: Command): void {
  const command = program
    .command('revoke')
    .description('End a delegation and all under it. Tells the relays, and the servers that its scopes name.')
    .argument('<file>', 'the delegation (of a chain, its last link), or a revocation to send again')
    .option('--key <file>', "the principal's or the agent's key (default: sign in a wallet and paste)")
    .option('--as-agent', "sign in the agent's wallet, not the principal's")
    .option('--reason <text>', 'a public reason, of up to 128 ASCII characters')
    .option('--node <endpoint>', 'also tell the node behind this endpoint; repeatable', httpUrls)
    .option('-o, --out <file>', 'a new file to write (default: named after the id)')
  withRelays(command).action(async (file, options) =>
    (await import('../authority/revoke.ts')).revoke(file, options),
  )
  example(command, 'farebox revoke agent.delegation --key me.key --relay wss://relay.example.com')
}
