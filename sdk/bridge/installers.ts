import { homedir } from 'node:os'
import { join } from 'node:path'
import { writeFileSync } from 'atomically'
import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser'
import * as Json from '../protocol/Json.ts'
import { readText } from '../system/home.ts'

/** How an MCP client starts the bridge. It holds no secret. */
export interface Launch {
  command: string
  args: string[]
  env: Record<string, string>
}

function applicationData(): string {
  const { APPDATA, XDG_CONFIG_HOME } = process.env
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support')
  if (process.platform === 'win32') return APPDATA ?? join(homedir(), 'AppData', 'Roaming')
  return XDG_CONFIG_HOME || join(homedir(), '.config')
}

/** Each of these keeps its servers under `mcpServers`. */
export const mcpClients = {
  'claude-code': {
    title: 'Claude Code',
    path: () => join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json'),
  },
  'claude-desktop': {
    title: 'Claude Desktop',
    path: () => join(applicationData(), 'Claude', 'claude_desktop_config.json'),
  },
  cursor: { title: 'Cursor', path: () => join(homedir(), '.cursor', 'mcp.json') },
}

export type McpClient = keyof typeof mcpClients

/** Sets the `farebox` entry of a config file, leaving its other entries, comments and line endings as they are. */
export function install(path: string, launch: Launch): void {
  const saved = readText(path)
  const text = saved?.trim() ? saved : '{}\n'
  const errors: ParseError[] = []
  const config: unknown = parse(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (error || !Json.isObject(config) || !Json.isObject(config.mcpServers ?? {})) {
    const problem = error
      ? `${printParseErrorCode(error.error)} on line ${text.slice(0, error.offset).split('\n').length}`
      : 'it has no object to hold servers'
    throw new Error(
      `${path} is not a valid config (${problem}), so it was left as it is. Mend it and try again.`,
    )
  }
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length }
  const servers = config.mcpServers
  const earlier = Json.isObject(servers) && Json.isObject(servers.farebox) ? servers.farebox : {}
  const entry = {
    ...earlier,
    ...launch,
    env: { ...(Json.isObject(earlier.env) && earlier.env), ...launch.env },
  }
  const edits = servers
    ? modify(text, ['mcpServers', 'farebox'], entry, { formattingOptions })
    : modify(text, ['mcpServers'], { farebox: entry }, { formattingOptions })
  writeFileSync(path, applyEdits(text, edits))
}
