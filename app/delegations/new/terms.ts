import { attempt, portable } from '../../../sdk/protocol/Crypto.ts'
import * as Delegation from '../../../sdk/protocol/Delegation.ts'
import * as DelegationChain from '../../../sdk/protocol/DelegationChain.ts'
import type * as Envelope from '../../../sdk/protocol/Envelope.ts'
import * as McpScope from '../../../sdk/protocol/McpScope.ts'
import * as Scope from '../../../sdk/protocol/Scope.ts'
import { only } from '../wording.ts'

const hour = 3_600_000

export const lifetimes = {
  'In 1 hour': hour,
  'In 1 day': 24 * hour,
  'In 7 days': Delegation.defaultLifetime,
  'In 30 days': 30 * 24 * hour,
  'In 90 days': 90 * 24 * hour,
  'In 1 year': Delegation.longestLifetime,
}
export const onDate = 'On a date…'
export const withParent = 'With its parent'

/** A server and its tools, as typed. No tool means every tool. */
export interface Typed {
  url: string
  tools: string
}

/**
 * Verifiers compare a server to the letter, so only what no scope may hold is changed: capitals in the
 * scheme and host. A missing scheme is filled in.
 */
export function parseServer(typed: string): string {
  const text = typed.trim()
  const isLoopback = /^(?:localhost|127\.0\.0\.1)(?![\w.-])/i.test(text)
  const whole = /^[a-z][a-z0-9+.-]*:\/\//i.test(text) ? text : `${isLoopback ? 'http' : 'https'}://${text}`
  const url = URL.parse(whole)
  if (!url || !/^https?:$/.test(url.protocol) || /[\s\\]/.test(whole) || /^\w+:\/\/\//.test(whole)) {
    throw new Error('Write the full URL of an MCP endpoint, such as https://example.com/mcp.')
  }
  if (url.username || url.password)
    throw new Error('Leave the password out: everyone who checks it would see it.')
  if (url.hostname.includes('*')) throw new Error('A server is one exact URL, and * is no wildcard in it.')
  return whole.replace(/^[^/]+\/\/[^/?#]*/, (start) => start.toLowerCase())
}

export function parseTools(typed: string): string[] | undefined {
  const names = typed.split(/[\s,;]+/).filter(Boolean)
  if (names.includes('*'))
    throw new Error('Here * would be a name, not a wildcard. Leave it empty for every tool.')
  // Stray separators must not read as "every tool".
  if (names.length === 0 && typed.trim()) throw new Error('Name a tool, or leave it empty for every tool.')
  return names.length > 0 ? names : undefined
}

export function parseLimit(typed: string): number | undefined {
  const text = typed.trim()
  if (!text) return undefined
  const limit = /^(?:\d+|\d{1,3}(?:[, \u00a0\u202f]\d{3})+)$/.test(text) ? Number(text.replace(/\D/g, '')) : 0
  if (limit >= 1 && Number.isSafeInteger(limit)) return limit
  throw new Error('Write a whole number from 1 up, or leave it empty.')
}

export function scopesFor(
  server: string | undefined,
  tools: readonly string[] | undefined,
  limit?: number,
): string[] {
  return (tools ?? [undefined]).map((tool) => McpScope.grant({ server, tool, maxInvocations: limit }))
}

export function parseScopeLines(typed: string): string[] {
  return typed
    .split('\n')
    .flatMap((line) => line.trim() || [])
    .map((line) => Scope.format(Scope.parse(line)))
}

/** A parent's scopes as the form holds them, ready to be narrowed. What the rows can't say goes in as text. */
export function fromParent({ scopes }: Delegation.Verified): {
  typed: Typed[]
  limit: string
  lines: string
} {
  const limit = Math.min(...scopes.filter((scope) => only(scope, 'server')).map(McpScope.limitOf))
  const rows = new Map<string, Typed>()
  const lines: string[] = []
  for (const scope of scopes) {
    const [url, tool] = [only(scope, 'server'), only(scope, 'tool')]
    const fits = attempt(() => {
      const [again = ''] = scopesFor(
        parseServer(url ?? ''),
        parseTools(tool ?? ''),
        limit === Infinity ? undefined : limit,
      )
      return Scope.admits(scope, Scope.parse(again))
    })
    if (url === undefined || !fits) lines.push(Scope.format(scope))
    else {
      const key = `${tool === undefined} ${url}`
      rows.set(key, { url, tools: [rows.get(key)?.tools, tool].filter(Boolean).join(', ') })
    }
  }
  return {
    typed: [...rows.values()],
    limit: limit === Infinity ? '' : String(limit),
    lines: lines.join('\n'),
  }
}

/** Unix milliseconds. `date` is a `datetime-local` value, in the browser's zone. */
export function expiryOf(choice: string, date: string, now: number, parent?: Delegation.Verified): number {
  if (choice === withParent && parent) return parent.expiresAt
  const expiresAt = choice === onDate ? Date.parse(date) : now + lifetimes[choice as keyof typeof lifetimes]
  if (!(expiresAt > now)) throw new Error('Choose a date and time that is still to come.')
  if (expiresAt - now > Delegation.longestLifetime) throw new Error('A delegation lasts at most 365 days.')
  return expiresAt
}

export function draftOf(
  terms: Pick<Delegation.Terms, 'principal' | 'agent' | 'scopes' | 'expiresAt' | 'now'>,
  parent: DelegationChain.DelegationChain | undefined,
): Envelope.Draft<Delegation.Delegation> {
  return parent ? DelegationChain.draft(portable, parent, terms) : Delegation.draft(portable, terms)
}
