import { once } from 'node:events'
import { type Command, Option } from 'commander'
import { example } from '../options.ts'
import { stopSignal } from '../stop-signal.ts'

/** A node that won't settle must not keep the process alive: the next start picks its session up. */
const longestExit = 15_000

export function registerMcp(program: Command): void {
  const command = program
    .command('mcp')
    .description("Serve the marketplace's tools to an MCP client over stdio, paying from the paired budget.")
    .addOption(
      new Option('--market <url>', 'the market to pair with, if this machine has none').env('FAREBOX_MARKET'),
    )
    .addOption(new Option('--pin <names>', 'tools to list always, separated by commas').env('FAREBOX_PIN'))
    .action(async ({ market, pin = '' }: { market?: string; pin?: string }) => {
      const [{ claimStdout, serveBridge }, { homeFolder }] = await Promise.all([
        import('../../sdk/bridge/server.ts'),
        import('../../sdk/system/home.ts'),
      ])
      const output = claimStdout()
      // A client that has gone takes stderr with it, and the sessions are still to be settled.
      process.stderr.on('error', () => {})
      const log = (line: string): void => console.error(`farebox: ${line}`)
      const pins = pin.split(/[\s,]+/).filter(Boolean)
      const bridge = serveBridge({ home: homeFolder(), market, pins, log }, process.stdin, output)
      await Promise.race([once(stopSignal(), 'abort'), bridge.ended])
      setTimeout(() => process.exit(0), longestExit)
      await bridge.close()
      process.exit(0)
    })
  example(command, 'claude mcp add farebox -- farebox mcp --pin wordcount_s1')
}
