import type { Command } from 'commander'
import { stopSignal } from '../stop-signal.ts'

export function registerHost(program: Command): void {
  program
    .command('host')
    .description('Run the nodes that a marketplace hosts for its operators.')
    .addHelpText(
      'after',
      "\nIt reads the web app's variables and its own; see docs/hosting.md.\n\nExample:\n  FAREBOX_HOST_URL=https://nodes.example.com FAREBOX_HOST_DATA=/var/lib/farebox-host farebox host",
    )
    .action(async () => {
      const signal = stopSignal()
      const [{ resources }, { runHost }] = await Promise.all([
        import('../../server/context.ts'),
        import('../../server/hosting/host/host.ts'),
      ])
      await runHost(resources(), signal)
      process.exit(0)
    })
}
