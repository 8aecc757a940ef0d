import { Command } from 'commander'
import manifest from '../package.json' with { type: 'json' }
import { registerBudget } from './commands/budget.ts'
import { registerCall } from './commands/call.ts'
import { registerConnect } from './commands/connect.ts'
import { registerMcp } from './commands/mcp.ts'
import { registerNode } from './commands/node.ts'
import { registerSearch } from './commands/search.ts'
import { registerSessions } from './commands/sessions.ts'
import { up } from './commands/up.ts'
import { worker } from './commands/worker.ts'

const program = new Command('farebox')
  .description('MCP tools for AI agents, paid per call in USDC.')
  .version(manifest.version)
  .showHelpAfterError('Add --help to see the options and an example.')

// Each command imports what it needs only when it runs, so that start-up stays quick.
const commands: ((program: Command) => void)[] = [
  up,
  worker,
  registerNode,
  registerConnect,
  registerMcp,
  registerSearch,
  registerCall,
  registerBudget,
  registerSessions,
]
for (const register of commands) register(program)

try {
  await program.parseAsync()
} catch (error) {
  const text = error instanceof Error ? (process.env.FAREBOX_DEBUG ? error.stack : error.message) : error
  process.stderr.write(`farebox: ${text}\n`, () => process.exit(1))
}
