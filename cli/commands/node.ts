import { existsSync } from 'node:fs'
import type { Command } from 'commander'

export function registerNode(program: Command): void {
  program
    .command('node')
    .description("Run a seller's node from its config file.")
    .option('-c, --config <file>', "the node's config file", 'farebox-node.json')
    .addHelpText('after', '\nExample:\n  FAREBOX_HOT_KEY=0x… farebox node --config farebox-node.json')
    .action(async ({ config }: { config: string }) => {
      if (!existsSync(config)) {
        throw new Error(
          `There is no ${config}. docs/node.md shows how to write one; \`farebox up\` runs a demo node.`,
        )
      }
      const { loadNodeConfig } = await import('../../node-runtime/config.ts')
      const { runUntilSignal } = await import('../../node-runtime/process.ts')
      await runUntilSignal(await loadNodeConfig(config, process.env))
      // A tool may have left a timer or a socket open.
      process.exit(0)
    })
}
