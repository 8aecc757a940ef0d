import type { Command } from 'commander'
import { example } from '../options.ts'
import { stopSignal } from '../stop-signal.ts'

export function registerHost(program: Command): void {
  const command = program
    .command('host')
    .description(
      "Run the nodes that a marketplace hosts for its operators. It needs the web app's variables too.",
    )
    .action(async () => {
      const signal = stopSignal()
      const [{ resources }, { runHost }, { startUp }] = await Promise.all([
        import('../../server/context.ts'),
        import('../../server/hosting/host/host.ts'),
        import('../servers/start-up.ts'),
      ])
      await startUp(resources().env)
      await runHost(resources(), signal)
      process.exit(0)
    })
  example(
    command,
    'FAREBOX_HOST_URL=https://nodes.example.com FAREBOX_HOST_DATA=/var/lib/farebox-host farebox host',
  )
}
