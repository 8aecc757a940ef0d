import type { DelegationChain } from './DelegationChain.ts'
import { quote, Refusal } from './Refusal.ts'
import * as Scope from './Scope.ts'

const name = 'mcp:invoke'
const countKey = 'max_invocations'

/** What is left out is not limited. */
export interface Limits {
  server?: string
  tool?: string
  maxInvocations?: number
}

/**
 * The scope to put in a delegation. Server and tool are values, never patterns.
 *
 * @example
 * McpScope.grant({ server: 'https://example.com/mcp', maxInvocations: 50 })
 * // 'mcp:invoke(max_invocations<=50,server="https://example.com/mcp")'
 */
export function grant({ server, tool, maxInvocations }: Limits): string {
  const constraints = target(server, tool)
  if (maxInvocations !== undefined) {
    constraints.push({ key: countKey, operator: '<=', value: String(maxInvocations), quoted: false })
  }
  return Scope.format(Scope.parse(Scope.format({ name, constraints })))
}

function target(server: string | undefined, tool: string | undefined): Scope.Constraint[] {
  return [
    ...(server === undefined ? [] : [Scope.equals('server', server.trim())]),
    ...(tool === undefined ? [] : [Scope.equals('tool', tool)]),
  ]
}

/** The granted scopes that cover this tool, or with no tool, any tool of this server. */
export function covering(scopes: readonly Scope.Scope[], server: string, tool?: string): Scope.Scope[] {
  const wanted = target(server, tool)
  if (wanted.some(({ value }) => /\s/.test(value))) return []
  return scopes.filter((granted) => {
    const repeated = granted.constraints.filter(({ key }) => !wanted.some((each) => each.key === key))
    return limitOf(granted) > 0 && Scope.admits(granted, { name, constraints: [...wanted, ...repeated] })
  })
}

/** The scope that an action for this call declares: its server, its tool, and a count if the grant has one. */
export function exercise(scopes: readonly Scope.Scope[], server: string, tool: string): string {
  const covers = covering(scopes, server, tool)
  if (covers.length === 0) throw denied(server, tool)
  // The narrowest count lies inside the wider ones, so a server may charge the call to any of them.
  const narrowest = covers.reduce((a, b) => (limitOf(b) < limitOf(a) ? b : a))
  const count = Scope.constraint(narrowest, countKey)
  const declared = count && count.operator !== '*' ? [count] : []
  return Scope.format({ name, constraints: [...target(server, tool), ...declared] })
}

export function denied(server: string, tool: string): Refusal {
  const cause = /\s/.test(tool) ? ': no scope can name a tool with a space in its name' : ''
  return new Refusal(
    'E_SCOPE_DENIED',
    `The delegation does not cover ${quote(tool)} at ${quote(server)}${cause}.`,
  )
}

/** An action must declare the very server and tool that it calls. */
export function assertNames(exercised: Scope.Scope, server: string, tool: string): void {
  if (!Scope.admits({ name, constraints: target(server, tool) }, exercised)) {
    throw new Refusal(
      'E_SCOPE_DENIED',
      `The action's scope does not name ${quote(tool)} at ${quote(server)}.`,
    )
  }
}

/** How many calls a granted scope allows; `Infinity` when it sets no bound. */
export function limitOf(granted: Scope.Scope): number {
  const count = Scope.constraint(granted, countKey)
  return count ? Scope.range(count).highest : Infinity
}

/** The calls that one scope of one link allows. */
export interface Allowance {
  key: string
  limit: number
  /** Unix milliseconds, after which the count may be forgotten. */
  expiresAt: number
}

/**
 * For each link that bounds this call, the allowances that it may be charged to. Every link counts, so a
 * sub-delegation spends its parents' calls too.
 */
export function allowances({ links }: DelegationChain, exercised: Scope.Scope): Allowance[][] {
  return links
    .map(({ id, scopes, expiresAt }) =>
      scopes.flatMap((granted, index) =>
        Scope.admits(granted, exercised)
          ? [{ key: `${id}:${index}`, limit: limitOf(granted), expiresAt }]
          : [],
      ),
    )
    .filter((choices) => choices.every(({ limit }) => limit !== Infinity))
}

/** One allowance with room from each link, or undefined when a link has none left. */
export function choose(
  links: Allowance[][],
  countOf: (allowance: Allowance) => number,
): Allowance[] | undefined {
  const chosen = links.flatMap((choices) => choices.find((each) => countOf(each) < each.limit) ?? [])
  return chosen.length === links.length ? chosen : undefined
}

export function exhausted(): Refusal {
  return new Refusal(
    'E_SCOPE_DENIED',
    'The delegation has made all the calls that max_invocations allows.',
    'exhausted',
  )
}
