import { LRUCache } from 'lru-cache'
import { quote, Refusal } from './Refusal.ts'
import * as ScopeRegistry from './ScopeRegistry.ts'

/** `*` is the wildcard, written `key=*`; its value is empty. */
export type Operator = '=' | '!=' | '<' | '<=' | '>' | '>=' | '*'

export interface Constraint {
  key: string
  operator: Operator
  /** Without its quotes and escapes. */
  value: string
  /** Quoting is part of the signed text, but not of the meaning. */
  quoted: boolean
}

export interface Scope {
  /** `product:verb`. */
  name: string
  /** Sorted by key. */
  constraints: readonly Constraint[]
}

/** `strict` knows only registered scopes and keys. `permissive` takes any, and they still constrain. */
export type Mode = 'strict' | 'permissive'

const longest = 4096

const outline = /^([a-z][a-z0-9_]*:[a-z][a-z0-9_]*)(?:\((.*)\))?$/
const term =
  /([a-z][a-z0-9_]*)(?:=?\*|(!=|<=|>=|=|<|>)(?:([A-Za-z0-9_.:/@+-]+)|"((?:[^"\\]|\\["\\])*)"))(?:,(?!$)|$)/y
const bareValue = /^[A-Za-z0-9_.:/@+-]+$/

/**
 * Reads a scope, or throws a `Refusal` with `E_BAD_SCOPE_GRAMMAR`.
 *
 * @example
 * Scope.parse('mcp:invoke(server="https://example.com/mcp",tool=search,max_invocations<=50)')
 */
export function parse(text: string, mode: Mode = 'strict'): Scope {
  return mode === 'strict' ? recent.memo(text) : read(text, mode)
}

/** An agent declares the same few scopes call after call. */
const recent = new LRUCache<string, Scope>({ max: 1000, memoMethod: (text) => read(text, 'strict') })

function read(text: string, mode: Mode): Scope {
  if (text.length > longest) throw malformed(text, `it is longer than ${longest} characters`)
  if (/\s/.test(text)) throw malformed(text, 'a scope holds no whitespace, even inside quotes')
  if (/\p{Cs}/u.test(text)) throw malformed(text, 'it is not well-formed Unicode')
  const [, name, body = ''] = outline.exec(text) ?? []
  if (!name) throw malformed(text, 'write product:verb or product:verb(key=value,…), with lowercase names')
  const keys = ScopeRegistry.keysOf(name)
  if (!keys && mode === 'strict') throw malformed(text, `${name} is not a registered scope`)

  const constraints: Constraint[] = []
  for (let at = 0; at < body.length; at = term.lastIndex) {
    term.lastIndex = at
    const [, key, operator = '*', bare, quoted] = term.exec(body) ?? []
    if (!key) {
      throw malformed(
        text,
        `expected key=value at ${quote(body.slice(at))}; quote a value that holds ?, % or ~`,
      )
    }
    if (constraints.some((other) => other.key === key)) throw malformed(text, `${key} appears twice`)
    const value = bare ?? quoted?.replace(/\\(.)/g, '$1') ?? ''
    const constraint = { key, operator: operator as Operator, value, quoted: quoted !== undefined }
    const registered = keys?.includes(key) ?? false
    if (!registered && mode === 'strict') throw malformed(text, `${name} takes only ${keys?.join(', ')}`)
    const fault = faultOf(constraint, registered)
    if (fault) throw malformed(text, fault)
    constraints.push(constraint)
  }
  return { name, constraints: constraints.sort(byKey) }
}

function faultOf({ key, operator, value }: Constraint, registered: boolean): string | undefined {
  if (operator === '*') return undefined
  if (operator !== '=' && operator !== '!=') {
    const ordered = ScopeRegistry.isInteger(value) && (!registered || ScopeRegistry.isIntegerKey(key))
    return ordered ? undefined : `${key}${operator} needs a numeric key and a whole number`
  }
  if (!registered) return undefined
  if (key === 'content_hash_prefix' && operator === '!=') return `${key} does not take !=`
  const expected = ScopeRegistry.expectation(key, value)
  return expected && `${key} must be ${expected}`
}

function malformed(text: string, cause: string): Refusal {
  return new Refusal('E_BAD_SCOPE_GRAMMAR', `${quote(text)} is not a scope: ${cause}.`)
}

function byKey(a: Constraint, b: Constraint): number {
  return a.key < b.key ? -1 : 1
}

/** The canonical text: keys sorted, no empty parentheses, case and quoting kept. */
export function format({ name, constraints }: Scope): string {
  if (constraints.length === 0) return name
  const terms = constraints.toSorted(byKey).map(({ key, operator, value, quoted }) => {
    if (operator === '*') return `${key}=*`
    const bare = !quoted && bareValue.test(value)
    return `${key}${operator}${bare ? value : `"${value.replace(/["\\]/g, '\\$&')}"`}`
  })
  return `${name}(${terms.join(',')})`
}

/** `key="value"`, where the value means only itself: a `*` is a star, not the wildcard. */
export function equals(key: string, value: string): Constraint {
  return { key, operator: '=', value, quoted: true }
}

export function constraint(scope: Scope, key: string): Constraint | undefined {
  return scope.constraints.find((each) => each.key === key)
}

/** Whether `exercised` is a sub-scope of `granted`. */
export function admits(granted: Scope, exercised: Scope): boolean {
  return granted.name === exercised.name && unmet(granted, exercised) === undefined
}

/** Refuses with `E_SCOPE_DENIED`, naming the limit that is not met. */
export function assertAdmits(granted: Scope, exercised: Scope): void {
  if (admits(granted, exercised)) return
  const limit = granted.name === exercised.name ? unmet(granted, exercised) : undefined
  const missed = format({ name: granted.name, constraints: limit ? [limit] : [] })
  throw new Refusal('E_SCOPE_DENIED', `${quote(format(exercised))} is not within ${quote(missed)}.`)
}

function unmet(granted: Scope, exercised: Scope): Constraint | undefined {
  return granted.constraints.find((bound) => !meets(granted.name, bound, constraint(exercised, bound.key)))
}

function meets(name: string, bound: Constraint, given: Constraint | undefined): boolean {
  if (bound.operator === '*') return true
  if (!given) return false
  const registered = ScopeRegistry.keysOf(name)?.includes(bound.key)
  if (bound.operator === '=') {
    const isPrefix = registered && bound.key === 'content_hash_prefix'
    return (
      given.operator === '=' && (isPrefix ? given.value.startsWith(bound.value) : given.value === bound.value)
    )
  }
  if (bound.operator === '!=') {
    const isNumeric = registered && ScopeRegistry.isIntegerKey(bound.key)
    const same = isNumeric ? Number(given.value) === Number(bound.value) : given.value === bound.value
    return given.operator === (same ? '!=' : '=')
  }
  const [outer, inner] = [range(bound), range(given)]
  return inner.lowest >= outer.lowest && inner.highest <= outer.highest
}

/** The whole numbers that a constraint allows, ends included. */
export function range({ operator, value }: Constraint): { lowest: number; highest: number } {
  const all = { lowest: -Infinity, highest: Infinity }
  if (operator === '*' || operator === '!=' || !ScopeRegistry.isInteger(value)) return all
  const number = Number(value)
  if (operator === '=') return { lowest: number, highest: number }
  if (operator === '<' || operator === '<=')
    return { ...all, highest: operator === '<' ? number - 1 : number }
  return { ...all, lowest: operator === '>' ? number + 1 : number }
}
