import { Command } from 'commander'
import manifest from '../sdk/package.json' with { type: 'json' }

/** Runs the command line with these commands, and turns a failure into a message and an exit code. */
export async function runProgram(commands: ((program: Command) => void)[]): Promise<void> {
  const program = new Command('farebox')
    .description('MCP tools for AI agents, paid per call in USDC.')
    .version(manifest.version)
    .showHelpAfterError('Add --help to see the options and an example.')
  for (const register of commands) register(program)
  try {
    await program.parseAsync()
  } catch (error) {
    const text = error instanceof Error ? (process.env.FAREBOX_DEBUG ? error.stack : error.message) : error
    process.stderr.write(`farebox: ${text}\n`, () => process.exit(1))
  }
}
