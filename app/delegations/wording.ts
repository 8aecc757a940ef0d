import * as McpScope from '../../sdk/protocol/McpScope.ts'
import { printable } from '../../sdk/protocol/Refusal.ts'
import * as Scope from '../../sdk/protocol/Scope.ts'
import { plural } from '../_ui/figures.ts'

const mostInLine = 12
const longLife = 31 * 86_400_000

/** Scopes that differ only in their tool, as one line. */
interface Permission {
  what: string
  /** The tools, when there are too many to read before the server's name. */
  named?: string
  /** The server's URL, when there is just one. */
  server?: string
  /** Which servers, when there is not just one. */
  where?: string
  limit?: string
}

function isMcp({ name }: Scope.Scope): boolean {
  return name === 'mcp:invoke'
}

/** The one value that a scope allows for a key, if it allows only one. */
export function only(scope: Scope.Scope, key: 'server' | 'tool'): string | undefined {
  const bound = Scope.constraint(scope, key)
  return bound?.operator === '=' ? bound.value : undefined
}

function anyBut(scope: Scope.Scope, key: 'server' | 'tool'): string {
  const bound = Scope.constraint(scope, key)
  return bound?.operator === '!=' ? `any ${key} except ${printable(bound.value)}` : `any ${key}`
}

const inWords = new Intl.ListFormat('en')

export function permissions(scopes: readonly Scope.Scope[]): Permission[] {
  const groups = new Map<string, { scope: Scope.Scope; tools: string[] }>()
  for (const scope of scopes) {
    const tool = isMcp(scope) ? only(scope, 'tool') : undefined
    const others = scope.constraints.filter(({ key }) => key !== 'tool')
    const key =
      tool === undefined ? Scope.format(scope) : `each ${Scope.format({ ...scope, constraints: others })}`
    const group = groups.get(key) ?? { scope, tools: [] }
    if (tool !== undefined) group.tools.push(`“${printable(tool)}”`)
    groups.set(key, group)
  }
  return [...groups.values()].map(({ scope, tools }) => {
    if (!isMcp(scope)) return { what: `Use ${printable(Scope.format(scope))} wherever that is honoured` }
    const [server, limit] = [only(scope, 'server'), Math.max(0, McpScope.limitOf(scope))]
    const unit = `${tools.length > 1 ? ' each' : ''}${server === undefined ? ' at each server' : ''}`
    const [names, isLong] = [inWords.format(tools), tools.length > mostInLine]
    return {
      what: `Call ${isLong ? plural(tools.length, 'tool') : names || anyBut(scope, 'tool')}`,
      named: isLong ? names : undefined,
      server,
      where: server === undefined ? anyBut(scope, 'server') : undefined,
      limit: limit === Infinity ? undefined : `at most ${plural(limit, 'time')}${unit}`,
    }
  })
}

/** What is wider than most people mean, widest first. */
export function warnings(scopes: readonly Scope.Scope[], expiresAt: number, now: number): string[] {
  const calls = scopes.filter(isMcp)
  const left = expiresAt - now
  return [
    calls.some((scope) => only(scope, 'server') === undefined) &&
      'It names no server, so it is good at every server that trusts your address.',
    calls.some((scope) => only(scope, 'tool') === undefined) &&
      'It covers tools that a server adds later, whatever they do.',
    ...scopes
      .filter((scope) => !isMcp(scope) && scope.constraints.every(({ operator }) => operator === '*'))
      .map(({ name }) => `It allows ${name} with no limit at all.`),
    calls.some((scope) => McpScope.limitOf(scope) === Infinity) && 'It does not limit the number of calls.',
    left > longLife && `It lasts ${Math.round(left / 86_400_000)} days unless you revoke it.`,
  ].filter((warning) => warning !== false)
}
