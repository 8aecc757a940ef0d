import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writePrivate } from '../sdk/system/home.ts'
import { registerAudit } from './commands/audit.ts'
import { registerBudget } from './commands/budget.ts'
import { registerCall } from './commands/call.ts'
import { registerConnect } from './commands/connect.ts'
import { registerMcp } from './commands/mcp.ts'
import { registerSearch } from './commands/search.ts'
import { registerSessions } from './commands/sessions.ts'
import { registerVerify } from './commands/verify.ts'
import { runProgram } from './program.ts'

/** A download folder gets emptied, so MCP clients are pointed at a copy beside the key. */
function keepCopy(home: string): string {
  const copy = join(home, 'farebox.mjs')
  writePrivate(copy, readFileSync(new URL(import.meta.url), 'utf8'), 'replace')
  return copy
}

await runProgram([
  (program) => registerConnect(program, keepCopy),
  registerMcp,
  registerSearch,
  registerCall,
  registerBudget,
  registerSessions,
  registerAudit,
  registerVerify,
])
