import type { Command } from 'commander'
import { example } from '../options.ts'
import { stopSignal } from '../stop-signal.ts'

export function registerWeb(program: Command): void {
  const command = program
    .command('web')
    .description("Serve a marketplace's pages, its API and its facilitator.")
    .option('--dev', 'serve it from its source, reloading on edits')
    .action(async ({ dev = false }: { dev?: boolean }) => {
      const signal = stopSignal()
      const { runWeb } = await import('../servers/web.ts')
      await runWeb(dev, signal)
      process.exit(0)
    })
  example(
    command,
    'DATABASE_URL=postgresql://… FAREBOX_DEPLOYMENT=deployment.json NEXTAUTH_URL=https://… NEXTAUTH_SECRET=… FAREBOX_ENCRYPTION_KEY=… farebox web',
  )
}
