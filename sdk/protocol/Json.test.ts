import reference from 'canonicalize'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import * as Json from './Json.ts'

const key = fc.oneof(
  fc.constantFrom('__proto__', 'toJSON', 'constructor', '', '-1', '01', '1e3', '9a', '\uffff', '😀', ':'),
  fc.nat(120).map(String),
  fc.string({ unit: 'binary', maxLength: 3 }),
)
const values = fc
  .anything({ key, maxDepth: 4, values: [fc.jsonValue({ maxDepth: 0, stringUnit: 'binary' })] })
  .map((value) => JSON.parse(JSON.stringify(value)))

test('writes what the reference implementation of RFC 8785 writes', () => {
  const agrees = (value: unknown) => {
    expect(Json.canonical(value)).toBe(reference(value))
    expect(Json.canonical(value, JSON.stringify(value))).toBe(reference(value))
  }
  fc.assert(fc.property(values, agrees), { seed: 8785, numRuns: 1500 })
})

test('orders keys as text, and keeps one named __proto__', () => {
  expect(Json.canonical(JSON.parse('{"b":[{"9":1,"10":2}],"__proto__":{"z":1},"":0}'))).toBe(
    '{"":0,"__proto__":{"z":1},"b":[{"10":2,"9":1}]}',
  )
})

test('writes dates and absent members as they are sent', () => {
  expect(Json.canonical({ b: undefined, a: [new Date(0), undefined] })).toBe(
    '{"a":["1970-01-01T00:00:00.000Z",null]}',
  )
})

test.each([{ a: Number.NaN }, { a: [Infinity] }, { a: '\ud800' }, { '\udc00': 1 }, { a: 1n }])(
  'refuses %o, which has no such form',
  (value) => expect(() => Json.canonical(value)).toThrow(),
)

test('a rough length is at least a sixth of the real one', () => {
  const holds = (value: unknown) => Buffer.byteLength(JSON.stringify(value)) <= 6 * Json.roughLength(value)
  const examples: [unknown][] = [['\0'.repeat(99)], [Array(99).fill(-1.2345678901234567e-6)]]
  fc.assert(fc.property(values, holds), { seed: 6, numRuns: 300, examples })
})
