import type { Command } from 'commander'
import { configOption, example } from '../options.ts'

export function registerMoveStore(program: Command): void {
  const command = program
    .command('move-store')
    .description("Move a stopped node's data from its folder to PostgreSQL, so that replicas can share it.")
    .addOption(configOption)
    .action(async ({ config }: { config: string }) => {
      const { locateStore } = await import('../../node-runtime/config.ts')
      const { folder, databaseUrl } = await locateStore(config, process.env)
      if (!databaseUrl) throw new Error('Set FAREBOX_NODE_DATABASE_URL to the database to move to.')
      const { moveToPostgres } = await import('../../node-runtime/store/postgres/move.ts')
      const { to, sessions, delegations, keptIn } = await moveToPostgres(folder, databaseUrl)
      console.log(`Moved to ${to}. Sessions: ${sessions}. Delegations: ${delegations}.`)
      console.log(`Start the node with the same variable. Its old store, in ${keptIn}, is no longer used.`)
    })
  example(command, 'FAREBOX_NODE_DATABASE_URL=postgresql://… farebox move-store --config farebox-node.json')
}
