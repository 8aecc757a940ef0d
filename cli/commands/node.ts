import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { configOption, example } from '../options.ts'

export function registerNode(program: Command): void {
  const command = program
    .command('node')
    .description("Run a seller's node from its config file.")
    .addOption(configOption)
    .option('--retire', 'serve nothing: settle every session that the stopped node holds, and exit')
    .action(async ({ config, retire }: { config: string; retire?: true }) => {
      if (!existsSync(config)) {
        throw new Error(
          `There is no ${config}. \`farebox sell\` writes one; \`farebox up\` runs a demo node.`,
        )
      }
      const { retireNode, runNode } = await import('../sell/run-node.ts')
      await (retire ? retireNode(config, process.env) : runNode(config, process.env))
      // A tool may have left a timer or a socket open.
      process.exit(0)
    })
  example(command, 'FAREBOX_HOT_KEY=0x… farebox node --config farebox-node.json')
}
