import { describe, expect, test } from 'vitest'
import { fromText, toText, valueLabel } from './field-text.ts'
import { parametersOf, sampleArguments } from './parameters.ts'

const only = (field: unknown, required = true) =>
  parametersOf({ type: 'object', properties: { x: field }, required: required ? ['x'] : [] })?.[0] ??
  expect.fail()

describe('a schema as fields', () => {
  test.each([
    [{ type: 'string' }, 'text', 'string'],
    [{ type: ['string', 'null'] }, 'text', 'string'],
    [{ type: 'integer' }, 'number', 'integer'],
    [{ type: 'boolean' }, 'choice', 'boolean'],
    [{ type: 'string', enum: ['a', 'b'] }, 'choice', 'string'],
    [{ type: 'array', items: { type: 'number' } }, 'json', 'list of number'],
    [{ type: 'constructor' }, 'json', 'constructor'],
    [{ type: 7, description: {}, enum: 'no' }, 'json', 'any'],
    [true, 'json', 'any'],
  ])('%j is typed in as %s', (field, kind, type) => {
    expect(only(field)).toMatchObject({ kind, type })
  })

  test.each([
    [{ type: 'object', oneOf: [{ required: ['a'] }] }],
    [{ type: 'object', properties: 'none' }],
    [{ type: 'object', properties: Object.fromEntries(Array.from({ length: 51 }, (_, n) => [`p${n}`, {}])) }],
    [null],
  ])('schema %# has no form', (schema) => {
    expect(parametersOf(schema)).toBeUndefined()
  })

  test("a seller's endless words are cut short", () => {
    const long = 'W'.repeat(20_000)
    const { type, description } = only({ type: long, description: long })
    expect([type.length, description?.length, valueLabel(long).length]).toEqual([80, 600, 80])
    expect(parametersOf({ type: 'object', properties: { [long]: {} } })).toBeUndefined()
  })

  test("a sample prefers the seller's example, and leaves optional arguments out", () => {
    const properties = { a: { type: 'string', examples: ['hi'] }, b: { enum: [3, 4] }, c: { type: 'string' } }
    expect(sampleArguments({ type: 'object', properties, required: ['a', 'b'] })).toEqual({ a: 'hi', b: 3 })
  })
})

describe("a field's text", () => {
  test.each([
    [{ type: 'string' }, ' 12 '],
    [{ type: 'number' }, -0.5],
    [{ type: 'boolean' }, false],
    [{ enum: ['1', 1] }, 1],
    [{ type: 'object' }, { a: [1] }],
  ])('%j keeps %j as it is', (field, value) => {
    expect(fromText(only(field), toText(only(field), value))).toEqual({ value })
  })

  test.each([
    [{ type: 'number' }, '1,000', /plain number/],
    [{ type: 'number' }, '0x10', /plain number/],
    [{ type: 'integer' }, '1.5', /whole number/],
    [{ type: 'integer' }, '9007199254740993', /whole number/],
    [{ type: 'object' }, '{a:1}', /not JSON/],
    [{ type: 'string' }, '', /required/],
  ])('%j refuses %j', (field, text, problem) => {
    expect(fromText(only(field), text).problem).toMatch(problem)
  })

  test('JSON pasted with a byte order mark reads as clean JSON does', () => {
    expect(fromText(only({}), '\uFEFF[1]\r\n')).toEqual({ value: [1] })
  })

  test('a blank optional field is left out', () => {
    expect(fromText(only({ type: 'number' }, false), ' ')).toEqual({ value: undefined })
  })
})
