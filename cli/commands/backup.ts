import { statSync } from 'node:fs'
import type { Command } from 'commander'
import { example } from '../options.ts'

export function registerBackup(program: Command): void {
  const command = program
    .command('backup')
    .description("Copy a node's or a host's data folder, safely even while it runs.")
    .argument('<source>', "a node's config file, or a data folder")
    .argument('<destination>', 'a new folder')
    .action(async (source: string, destination: string) => {
      const found = statSync(source, { throwIfNoEntry: false })
      if (!found) throw new Error(`There is no ${source}. Name a node's config file, or a data folder.`)
      const [{ locateStore }, { backUp }] = await Promise.all([
        import('../../node-runtime/config.ts'),
        import('../../node-runtime/store/backup.ts'),
      ])
      const folder = found.isDirectory() ? source : (await locateStore(source, process.env)).folder
      const stores = await backUp(folder, destination)
      console.log(`Copied ${folder} to ${destination}. Voucher stores in it: ${stores}.`)
      if (stores === 0) console.log('A node that keeps its vouchers in PostgreSQL needs pg_dump as well.')
      console.log(`The copy holds keys. To restore it, stop the node and put it in the place of ${folder}.`)
    })
  example(command, 'farebox backup farebox-node.json /backups/node-monday')
}
