import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { verdict } from '../../test/delegation.ts'
import { fuzz } from '../../test/fuzz.ts'
import * as McpScope from './McpScope.ts'
import * as Scope from './Scope.ts'

const seeded = { seed: 8785, numRuns: 2000 }
const admits = (granted: string, exercised: string) =>
  Scope.admits(Scope.parse(granted, 'permissive'), Scope.parse(exercised, 'permissive'))

describe('the grammar', () => {
  it.each([
    ['mcp:invoke()', 'mcp:invoke'],
    [
      'mcp:invoke(tool=getWeather,server=https://a.example/Path)',
      'mcp:invoke(server=https://a.example/Path,tool=getWeather)',
    ],
    ['mcp:invoke(tool*)', 'mcp:invoke(tool=*)'],
    ['mcp:invoke(tool="a")', 'mcp:invoke(tool="a")'],
    ['mcp:invoke(tool="a,b=\\"c\\\\)")', 'mcp:invoke(tool="a,b=\\"c\\\\)")'],
  ])('writes %s as %s', (text, canonical) => {
    expect(Scope.format(Scope.parse(text))).toBe(canonical)
  })

  it.each([
    'mcp:invoke(tool="a b")',
    'mcp:invoke(tool=a,tool=b)',
    'mcp:invoke(tool=a,)',
    'mcp:invoke(tool=a)x',
    'mcp:invoke(tool=a*)',
    'mcp:invoke(tool!=*)',
    'mcp:invoke(tool="a\\n")',
    'mcp:invoke(tool="\ud800")',
    'mcp:invoke(tool<=5)',
    'mcp:invoke(server=https://a.example/?q)',
    'mcp:invoke(server=https://A.example/)',
    'mcp:invoke(server="https://a.example\\\\@b")',
    'mcp:invoke(max_invocations<=1e3)',
    'mcp:invoke(max_invocations<=9007199254740992)',
    'mcp:invoke(constructor=a)',
    'other:verb',
    `mcp:invoke(tool=${'a'.repeat(5000)})`,
  ])('refuses %j', (text) => {
    expect(verdict(() => Scope.parse(text))).toBe('E_BAD_SCOPE_GRAMMAR')
  })
})

describe('a sub-scope', () => {
  it.each([
    ['mcp:invoke', 'mcp:invoke(tool=a)', true],
    ['mcp:invoke(tool=*)', 'mcp:invoke', true],
    ['mcp:invoke(tool=a)', 'mcp:invoke', false],
    ['mcp:invoke(tool=a)', 'mcp:invoke(tool="a")', true],
    ['mcp:invoke(tool=a)', 'mcp:invoke(tool=A)', false],
    ['mcp:invoke(tool=a)', 'mcp:invoke(tool=*)', false],
    ['mcp:invoke(tool="*")', 'mcp:invoke(tool=a)', false],
    ['mcp:invoke(tool!=a)', 'mcp:invoke(tool=b)', true],
    ['mcp:invoke(tool!=a)', 'mcp:invoke(tool!=b)', false],
    ['mcp:invoke(tool!=a)', 'mcp:invoke(tool=*)', false],
    ['nostr:publish(kind!=0)', 'nostr:publish(kind=-00)', false],
    ['ln:send(max_sats<=10)', 'ln:send(max_sats<11)', true],
    ['ln:send(max_sats<10)', 'ln:send(max_sats=10)', false],
    ['ln:send(max_sats<=10)', 'ln:send(max_sats>=1)', false],
    ['ln:send(max_sats>1)', 'ln:send(max_sats>=2)', true],
    ['stamp:sign(content_hash_prefix=ab)', 'stamp:sign(content_hash_prefix=abc)', true],
    ['lock:seal', 'lock:chat', false],
  ])('%s admits %s: %s', (granted, exercised, expected) => {
    expect(admits(granted, exercised)).toBe(expected)
  })
})

describe('any scope', () => {
  const term = (key: string, operators: string[], values: string[]) =>
    fc.constantFrom(
      '',
      '',
      `${key}=*`,
      ...operators.flatMap((operator) => values.map((value) => key + operator + value)),
    )
  // Few values, so that chains of sub-scopes are common.
  const small = fc
    .tuple(
      term('max_bytes', ['=', '!=', '<', '<=', '>', '>='], ['1', '2', '02']),
      term('content_hash_prefix', ['='], ['a', 'ab', 'b']),
      term('extra', ['=', '!=', '<='], ['1', '"1"', '01']),
    )
    .map((terms) => Scope.parse(`stamp:sign(${terms.filter(Boolean).join(',')})`, 'permissive'))
  const text = fc.string({
    unit: fc.oneof(
      fc.constantFrom(...'"\\,()=*!<'),
      fc.string({ unit: 'grapheme', minLength: 1, maxLength: 1 }),
    ),
  })
  const value = text.filter((each) => !/\s/.test(each))

  fuzz(
    'a scope survives a round trip, with its values whole',
    fc.property(fc.dictionary(fc.stringMatching(/^[a-z][a-z0-9_]{0,6}$/), value), (values) => {
      const constraints = Object.entries(values).map(([key, each]) => Scope.equals(key, each))
      const written = Scope.format({ name: 'any:verb', constraints })
      const read = Scope.parse(written, 'permissive')
      expect(Object.fromEntries(read.constraints.map(({ key, value }) => [key, value]))).toEqual({
        ...values,
      })
      expect(Scope.format(read)).toBe(written)
    }),
    { ...seeded, numRuns: 500 },
  )

  it('is a sub-scope of itself', () => {
    fc.assert(
      fc.property(small, (scope) => Scope.admits(scope, scope)),
      seeded,
    )
  })

  it('admits whatever its sub-scopes admit', () => {
    const scopes = fc.sample(small, { ...seeded, numRuns: 400 })
    const below = new Map(
      scopes.map((scope) => [scope, scopes.filter((other) => Scope.admits(scope, other))]),
    )
    const triples = scopes.flatMap(
      (top) =>
        below.get(top)?.flatMap((middle) => below.get(middle)?.map((bottom) => [top, bottom]) ?? []) ?? [],
    )
    expect(triples.length).toBeGreaterThan(10_000)
    expect(
      triples.filter(([top, bottom]) => !Scope.admits(top, bottom)).map((pair) => pair.map(Scope.format)),
    ).toEqual([])
  })

  const pieces = fc.array(
    fc.oneof(text, fc.constantFrom('tool', 'max_invocations', 'server', '=', '<=', ',', '"', '5')),
  )
  fuzz(
    'a scope is read or refused with our error, whatever the text',
    fc.property(pieces, fc.boolean(), (parts, wrapped) => {
      const input = wrapped ? `mcp:invoke(${parts.join('')})` : parts.join('')
      expect(['accepted', 'E_BAD_SCOPE_GRAMMAR']).toContain(verdict(() => Scope.parse(input)))
    }),
    seeded,
  )

  const server = 'https://a.example/~me/mcp?key=a%20b,tool=*'
  fuzz(
    'a scope covers, when made for one tool, that tool and no other',
    fc.property(fc.oneof(value, fc.constant('*')), value, (tool, other) => {
      const scopes = [Scope.parse(McpScope.grant({ server, tool }))]
      expect(Scope.admits(scopes[0], Scope.parse(McpScope.exercise(scopes, server, tool)))).toBe(true)
      expect(McpScope.covering(scopes, server, other).length).toBe(other === tool ? 1 : 0)
      expect(McpScope.covering(scopes, 'https://a.example/~me/mcp', tool)).toEqual([])
    }),
    { ...seeded, numRuns: 500 },
  )
})
