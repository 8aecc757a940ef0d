import { expect, test } from 'vitest'
import * as McpScope from '../../../sdk/protocol/McpScope.ts'
import { grant, newKey } from '../../../test/delegation.ts'
import {
  draftOf,
  expiryOf,
  fromParent,
  onDate,
  parseLimit,
  parseScopeLines,
  parseServer,
  parseTools,
  scopesFor,
} from './terms.ts'

test.each([
  [' HTTPS://Example.COM/Mcp?Key=A%20b ', 'https://example.com/Mcp?Key=A%20b'],
  ['https://example.com', 'https://example.com'],
  ['https://example.com:443/mcp/', 'https://example.com:443/mcp/'],
  ['example.com/~me', 'https://example.com/~me'],
  ['localhost:8546/mcp', 'http://localhost:8546/mcp'],
  ['localhost.example/mcp', 'https://localhost.example/mcp'],
])('the server %j is signed as %s', (typed, server) => {
  expect(parseServer(typed)).toBe(server)
  expect(() => McpScope.grant({ server })).not.toThrow()
})

test.each([
  ['', 'full URL'],
  ['javascript://example.com', 'full URL'],
  ['https://example.com/a b', 'full URL'],
  ['https://me:secret@example.com/mcp', 'password'],
  ['https://*.example.com/mcp', 'no wildcard'],
])('the server %j is refused', (typed, cause) => {
  expect(() => parseServer(typed)).toThrow(cause)
})

test('only an empty field means every tool, or no limit', () => {
  expect([parseTools('  '), parseLimit(' ')]).toEqual([undefined, undefined])
  expect(parseTools(' search,fetch;  Read\r\n')).toEqual(['search', 'fetch', 'Read'])
  for (const typed of ['*', ',']) expect(() => parseTools(typed)).toThrow('empty for every tool')
  expect(['50', ' 1,000 ', '10 000'].map(parseLimit)).toEqual([50, 1000, 10_000])
  for (const typed of ['0', '-1', '1.000', '1,5', '1e3', '9'.repeat(20)]) {
    expect(() => parseLimit(typed), typed).toThrow('whole number')
  }
})

test('an expiry lies ahead, and within a year', () => {
  const now = Date.parse('2030-01-01T00:00Z')
  expect(expiryOf('In 1 hour', '', now)).toBe(now + 3_600_000)
  expect(expiryOf(onDate, '2030-06-01T12:00', now)).toBe(new Date(2030, 5, 1, 12).getTime())
  for (const date of ['', '2029-06-01T12:00'])
    expect(() => expiryOf(onDate, date, now)).toThrow('still to come')
  expect(() => expiryOf(onDate, '2031-06-01T12:00', now)).toThrow('365 days')
})

test('the form that a parent fills in can be signed as it stands, whatever its scopes', () => {
  const { chain } = grant({
    scopes: [
      'mcp:invoke(max_invocations<=9,server="https://a.example/mcp",tool=x)',
      'mcp:invoke(server="https://a.example/mcp",tool=y)',
      'mcp:invoke(server="https://b.example/mcp",tool="a,b")',
      'mcp:invoke(server="https://c.example/mcp",tool="*")',
      'mcp:invoke(server="https://d.example/mcp",tool!=drop)',
      'mcp:invoke(tool=search)',
      'ln:send(max_sats<=5)',
    ],
  })
  const { typed, limit, lines } = fromParent(chain.leaf)
  expect([typed, limit]).toEqual([[{ url: 'https://a.example/mcp', tools: 'x, y' }], '9'])
  const scopes = [
    ...typed.flatMap(({ url, tools }) => scopesFor(parseServer(url), parseTools(tools), parseLimit(limit))),
    ...parseScopeLines(lines),
  ]
  const { seal } = draftOf({ principal: chain.leaf.agent, agent: newKey().address, scopes }, chain)
  expect(seal('').scopes).toHaveLength(7)
})
