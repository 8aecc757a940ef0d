import { once } from 'node:events'
import { resolve } from 'node:path'
import { type Command, InvalidArgumentError, Option } from 'commander'
import { stopSignal } from '../stop-signal.ts'

export const dataOption = new Option('--data <folder>', 'where the stack keeps everything').default(
  '.farebox',
)

function offset(text: string): number {
  if (!/^\d+$/.test(text.trim()) || Number(text) > 50_000) {
    throw new InvalidArgumentError('Give a whole number from 0 to 50000.')
  }
  return Number(text)
}

export function registerUp(program: Command): void {
  program
    .command('up')
    .description('Run the whole marketplace on this machine, with a local chain and play money.')
    .addOption(dataOption)
    .option('--port-offset <number>', 'add this to every port', offset, 0)
    .option('--dev', 'serve the web app from its source, reloading on edits')
    .addHelpText('after', '\nExample:\n  farebox up --data ~/farebox --port-offset 100')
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

Open the marketplace, or watch a paid call: npm run demo${options.data === dataOption.defaultValue ? '' : ` -- --data '${resolve(options.data).replaceAll("'", "'\\''")}'`}
Ctrl-C stops everything.`)
      await stopped
      await stack.stop()
      process.exit(0)
    })
}
