import { registerAnchor } from './commands/anchor.ts'
import { registerAudit } from './commands/audit.ts'
import { registerBackup } from './commands/backup.ts'
import { registerBudget } from './commands/budget.ts'
import { registerCall } from './commands/call.ts'
import { registerConnect } from './commands/connect.ts'
import { registerDelegate } from './commands/delegate.ts'
import { registerDemo } from './commands/demo.ts'
import { registerDeploy } from './commands/deploy.ts'
import { registerHost } from './commands/host.ts'
import { registerInspect } from './commands/inspect.ts'
import { registerKey } from './commands/key.ts'
import { registerMcp } from './commands/mcp.ts'
import { registerMoveStore } from './commands/move-store.ts'
import { registerNode } from './commands/node.ts'
import { registerRevoke } from './commands/revoke.ts'
import { registerScope } from './commands/scope.ts'
import { registerSearch } from './commands/search.ts'
import { registerSell } from './commands/sell.ts'
import { registerSessions } from './commands/sessions.ts'
import { registerSubscope } from './commands/subscope.ts'
import { registerUp } from './commands/up.ts'
import { registerVerify } from './commands/verify.ts'
import { registerWeb } from './commands/web.ts'
import { registerWorker } from './commands/worker.ts'
import { registerWrap } from './commands/wrap.ts'
import type { Registration } from './program.ts'

function group(heading: string, ...members: Registration[]): Registration[] {
  return [(program) => void program.commandsGroup(heading), ...members]
}

/** In the order of `--help`. Each imports what it needs only when it runs, so that start-up stays quick. */
export const allCommands = [
  group('Try it:', registerUp, registerDemo),
  group('Buy:', registerConnect, registerMcp, registerSearch, registerCall, registerBudget, registerSessions),
  group('Sell:', registerSell, registerNode, registerBackup, registerMoveStore),
  group(
    'Grant and revoke:',
    registerKey,
    registerDelegate,
    registerRevoke,
    registerWrap,
    registerScope,
    registerSubscope,
  ),
  group('Audit:', registerAudit, registerVerify, registerInspect, registerAnchor),
  group('Run a marketplace:', registerDeploy, registerWeb, registerWorker, registerHost),
].flat()
