import type { Command } from 'commander'
import { example } from '../options.ts'
import { stopSignal } from '../stop-signal.ts'

export function registerWorker(program: Command): void {
  const command = program
    .command('worker')
    .description("Follow a marketplace's chain, probe its services and run its agents.")
    .action(async () => {
      const signal = stopSignal()
      const { runCheckedWorker } = await import('../servers/worker.ts')
      await runCheckedWorker(signal)
      process.exit(0)
    })
  example(
    command,
    'DATABASE_URL=postgresql://… FAREBOX_DEPLOYMENT=deployment.json NEXTAUTH_URL=https://… NEXTAUTH_SECRET=… FAREBOX_ENCRYPTION_KEY=… farebox worker',
  )
}
