import { expect, test } from 'vitest'
import * as Scope from '../../sdk/protocol/Scope.ts'
import { permissions, warnings } from './wording.ts'

const parse = (...texts: string[]) => texts.map((text) => Scope.parse(text))
const server = 'https://a.example/mcp'
const day = 86_400_000

test('tools share a line only when their server and limit are the same', () => {
  const at = (rest: string) => `mcp:invoke(server="${server}",${rest})`
  const scopes = parse(
    at('tool=a,max_invocations<=5'),
    at('tool=b,max_invocations<=5'),
    at('tool="*"'),
    at('tool=*'),
  )
  expect(permissions(scopes)).toEqual([
    { what: 'Call “a” and “b”', server, limit: 'at most 5 times each' },
    { what: 'Call “*”', server },
    { what: 'Call any tool', server },
  ])
})

test('many tools are counted, and every one is still named', () => {
  const scopes = parse(...Array.from({ length: 13 }, (_, n) => `mcp:invoke(server="${server}",tool=t${n})`))
  expect(permissions(scopes)).toEqual([
    { what: 'Call 13 tools', server, named: expect.stringMatching(/^“t0”, .*“t12”$/) },
  ])
})

test('exceptions, other scopes and hidden characters are spelled out', () => {
  const scopes = parse('mcp:invoke(server!=x,tool!="a\u202eb",max_invocations<2)', 'ln:send(max_sats<=5)')
  expect(permissions(scopes)).toEqual([
    {
      what: 'Call any tool except a\\u{202e}b',
      where: 'any server except x',
      limit: 'at most 1 time at each server',
    },
    { what: 'Use ln:send(max_sats<=5) wherever that is honoured' },
  ])
})

test.each([
  [`mcp:invoke(server="${server}",tool=a,max_invocations<=5)`, 30, []],
  ['mcp:invoke(server!=x,tool=a,max_invocations<=5)', 1, ['every server']],
  [`mcp:invoke(server="${server}",tool!=a,max_invocations<=5)`, 1, ['adds later']],
  [`mcp:invoke(server="${server}",tool=a,max_invocations>=5)`, 90, ['number of calls', '90 days']],
  ['ln:send(max_sats=*)', 1, ['ln:send with no limit']],
])('%s for %i days is warned of as %j', (scope, days, expected) => {
  expect(warnings(parse(scope), days * day, 0)).toEqual(
    expected.map((words) => expect.stringContaining(words)),
  )
})
