import type { Command } from 'commander'
import { stopSignal } from '../stop-signal.ts'

export function registerWorker(program: Command): void {
  program
    .command('worker')
    .description(
      "Migrate a marketplace's database, then follow the chain, probe its services and run its agents.",
    )
    .addHelpText(
      'after',
      '\nIt reads the same variables as the web app; see docs/configuration.md.\n\nExample:\n  DATABASE_URL=postgresql://… FAREBOX_DEPLOYMENT=deployment.json NEXTAUTH_URL=https://… NEXTAUTH_SECRET=… FAREBOX_ENCRYPTION_KEY=… farebox worker',
    )
    .action(async () => {
      const signal = stopSignal()
      const [{ resources }, { migrate }, { runWorker }, { migrationsFolder }] = await Promise.all([
        import('../../server/context.ts'),
        import('../../server/migrate.ts'),
        import('../../server/worker.ts'),
        import('../stack/package-root.ts'),
      ])
      await migrate(resources().env.databaseUrl, migrationsFolder)
      await runWorker(resources(), signal)
      process.exit(0)
    })
}
