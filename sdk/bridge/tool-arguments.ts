import type { Arguments } from '../client/call.ts'
import { CallError } from '../client/call-error.ts'
import { attempt } from '../protocol/Crypto.ts'
import * as Json from '../protocol/Json.ts'
import type { Schema } from './tool-schema.ts'

/**
 * A call's arguments as the tool expects them. Models and clients often send an object as a JSON string:
 * the arguments as a whole, or one that the schema says is an object or an array.
 */
export function readArguments(given: unknown, schema: Schema): Arguments {
  const args = typeof given === 'string' ? (given.trim() ? parse(given) : {}) : (given ?? {})
  if (!Json.isObject(args)) {
    throw new CallError(
      'invalid-call',
      'The arguments must be a JSON object, such as {"text": "hello"}. Nothing was charged.',
    )
  }
  const properties = Json.isObject(schema.properties) ? schema.properties : {}
  return Object.fromEntries(
    Object.entries(args).map(([name, value]) => {
      if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return [name, value]
      const types = typesOf(properties[name], schema, 4)
      if (types.includes('string') || types.includes('any')) return [name, value]
      const parsed = parse(value)
      return [name, parsed && types.includes(Array.isArray(parsed) ? 'array' : 'object') ? parsed : value]
    }),
  )
}

function parse(text: string): unknown {
  return attempt(() => JSON.parse(text.trim()))
}

/** The JSON types that a part of a schema allows, or `any` where that can't be told. */
export function typesOf(schema: unknown, root: Schema, depth: number): unknown[] {
  if (!Json.isObject(schema) || depth === 0) return ['any']
  // JSON has seven types. References could multiply a longer list into millions.
  if (schema.type) return Array.isArray(schema.type) ? schema.type.slice(0, 7) : [schema.type]
  if (typeof schema.$ref === 'string') {
    const [, section = '', name = ''] = schema.$ref.split('/')
    const definitions = root[section]
    return typesOf(Json.isObject(definitions) && definitions[name], root, depth - 1)
  }
  const options = schema.anyOf ?? schema.oneOf ?? schema.allOf
  if (!Array.isArray(options) || options.length > 16) return ['any']
  return options.flatMap((option) => typesOf(option, root, depth - 1))
}
