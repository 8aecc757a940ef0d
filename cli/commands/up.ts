import { once } from 'node:events'
import { resolve } from 'node:path'
import type { Command } from 'commander'
import { quote } from 'shell-quote'
import { example, stackOption, wholeNumber } from '../options.ts'
import { stopSignal } from '../stop-signal.ts'

export function registerUp(program: Command): void {
  const command = program
    .command('up')
    .description('Run the whole marketplace on this machine, with a local chain and play money.')
    .addOption(stackOption)
    .option('--port-offset <number>', 'add this to every port', wholeNumber(0, 50_000), 0)
    .option('--dev', 'serve the web app from its source, reloading on edits')
    .action(async (options: { data: string; portOffset: number; dev?: boolean }) => {
      const signal = stopSignal()
      const stopped = once(signal, 'abort').then(() => console.log('\nStopping…'))
      console.log('Starting Farebox…')
      const { startStack } = await import('../stack/stack.ts')
      const databaseUrl = process.env.DATABASE_URL?.trim() || undefined
      const say = (line: string): void => console.log(`  ${line}`)
      const stack = await startStack({ ...options, databaseUrl, signal, say }).catch((error: unknown) => {
        if (!signal.aborted) throw error
        process.exit(0)
      })
      const { web, node, rpc, chainId, relays } = stack.file
      console.log(`
Farebox is ready, after ${process.uptime().toFixed(1)} s.

  Marketplace  ${web}
  Node         ${node.url}
  Chain        ${rpc} (id ${chainId}, play money)
  Relay        ${relays.join()}
  Data, logs   ${resolve(options.data)}

${nextSteps(web, options.data)}

Ctrl-C stops everything.`)
      await stopped
      await stack.stop()
      process.exit(0)
    })
  example(command, 'farebox up --data ~/farebox --port-offset 100')
}

function nextSteps(market: string, data: string): string {
  const isCheckout = ['start', 'dev'].includes(process.env.npm_lifecycle_event ?? '')
  const farebox = isCheckout
    ? 'node bin/farebox.js'
    : process.env.npm_command === 'exec'
      ? 'npx --no farebox'
      : 'farebox'
  const isDefault = data === stackOption.defaultValue
  return `Open the marketplace, or in another terminal:

  Watch a paid session  ${farebox} demo${isDefault ? '' : ` --data ${quote([resolve(data)])}`}
  Give Claude a budget  ${farebox} connect --market ${market} --demo --install claude-code`
}
