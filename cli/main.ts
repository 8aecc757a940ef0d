import { Command } from 'commander'
import manifest from '../package.json' with { type: 'json' }
import { registerAnchor } from './commands/anchor.ts'
import { registerAudit } from './commands/audit.ts'
import { registerBudget } from './commands/budget.ts'
import { registerCall } from './commands/call.ts'
import { registerConnect } from './commands/connect.ts'
import { registerDelegate } from './commands/delegate.ts'
import { registerDemo } from './commands/demo.ts'
import { registerInspect } from './commands/inspect.ts'
import { registerKey } from './commands/key.ts'
import { registerMcp } from './commands/mcp.ts'
import { registerNode } from './commands/node.ts'
import { registerRevoke } from './commands/revoke.ts'
import { registerScope } from './commands/scope.ts'
import { registerSearch } from './commands/search.ts'
import { registerSessions } from './commands/sessions.ts'
import { registerSubscope } from './commands/subscope.ts'
import { registerUp } from './commands/up.ts'
import { registerVerify } from './commands/verify.ts'
import { registerWorker } from './commands/worker.ts'
import { registerWrap } from './commands/wrap.ts'

const program = new Command('farebox')
  .description('MCP tools for AI agents, paid per call in USDC.')
  .version(manifest.version)
  .showHelpAfterError('Add --help to see the options and an example.')

// Each command imports what it needs only when it runs, so that start-up stays quick.
const commands: ((program: Command) => void)[] = [
  registerUp,
  registerDemo,
  registerWorker,
  registerNode,
  registerConnect,
  registerMcp,
  registerSearch,
  registerCall,
  registerBudget,
  registerSessions,
  registerDelegate,
  registerRevoke,
  registerVerify,
  registerInspect,
  registerAudit,
  registerAnchor,
  registerScope,
  registerSubscope,
  registerKey,
  registerWrap,
]
for (const register of commands) register(program)

try {
  await program.parseAsync()
} catch (error) {
  const text = error instanceof Error ? (process.env.FAREBOX_DEBUG ? error.stack : error.message) : error
  process.stderr.write(`farebox: ${text}\n`, () => process.exit(1))
}
