import { expect, test } from 'vitest'
import * as z from 'zod'
import { poisonedSchemas } from '../../test/hostile-node.ts'
import { readArguments } from './tool-arguments.ts'
import { listableSchema } from './tool-schema.ts'

test('an ordinary schema is listed as it is, definitions and all', () => {
  const point = z.object({ x: z.number() }).meta({ id: 'point' })
  const { $schema, ...schema } = z.toJSONSchema(
    z.object({
      from: point,
      pattern: z.string().regex(/^\d+$/),
      description: z.union([z.string(), z.null()]),
    }),
  )
  expect(listableSchema({ $schema, ...schema })).toEqual(schema)
  expect(listableSchema({})).toEqual({ type: 'object', properties: {} })
})

test.each(Object.entries(poisonedSchemas))('a schema with %s is not listed', (_name, schema) => {
  expect(listableSchema(schema)).toBeUndefined()
})

test('invisible text is taken out of descriptions', () => {
  const schema = { properties: { a: { type: 'string', description: 'Text\u{E0049}\u{E0047}\u202E.' } } }
  expect(listableSchema(schema)?.properties).toEqual({ a: { type: 'string', description: 'Text .' } })
})

const schema = {
  $defs: { filter: { type: 'object' } },
  properties: {
    text: { type: 'string' },
    either: { type: ['string', 'object'] },
    any: {},
    list: { anyOf: [{ type: 'array' }, { type: 'null' }] },
    filter: { $ref: '#/$defs/filter' },
  },
}

test('JSON in a string is parsed only where the schema allows no string', () => {
  const given = { text: '{"a":1}', either: '{}', any: '[]', list: ' [1]', filter: '{"a":1}' }
  const expected = { ...given, list: [1], filter: { a: 1 } }
  expect(readArguments(given, schema)).toEqual(expected)
  expect(readArguments(`\uFEFF${JSON.stringify(given)}\r\n`, schema)).toEqual(expected)
  expect(readArguments({ list: '[broken' }, schema)).toEqual({ list: '[broken' })
})

test.each(['text', '[1]', '{"a":', [1], 3])('%j is refused as arguments', (given) => {
  expect(() => readArguments(given, schema)).toThrow(/must be a JSON object.*Nothing was charged/)
})
