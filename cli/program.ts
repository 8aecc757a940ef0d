import { Command } from 'commander'
import manifest from '../sdk/package.json' with { type: 'json' }
import { example } from './options.ts'

export type Registration = (program: Command) => void

const shellHint = 'A shell takes $5 for a variable, so write dollars bare: 5, or 0.002.\n'

export function createProgram(commands: Registration[]): Command {
  const program = new Command('farebox')
    .description('MCP tools for AI agents, paid per call in USDC.')
    .version(manifest.version)
    .helpCommand(true)
    .showHelpAfterError('Add --help to see the options and an example.')
    .configureOutput({
      outputError: (text, write) => write(text.includes('dollars>') ? text + shellHint : text),
    })
  for (const register of commands) register(program)
  return example(program, 'farebox connect --help')
}

/** Runs the command line with these commands, and turns a failure into a message and an exit code. */
export async function runProgram(commands: Registration[]): Promise<void> {
  try {
    await createProgram(commands).parseAsync()
  } catch (error) {
    const text = error instanceof Error ? (process.env.FAREBOX_DEBUG ? error.stack : error.message) : error
    process.stderr.write(`farebox: ${text}\n`, () => process.exit(1))
  }
}
