import { Ajv2020 } from 'ajv/dist/2020.js'
import { plainText } from '../client/plain-text.ts'
import { attempt } from '../protocol/Crypto.ts'
import * as Json from '../protocol/Json.ts'
import * as Nesting from '../protocol/Nesting.ts'

export type Schema = Record<string, unknown>

const largest = 8000
const deepest = 20
const refusedAtTop = ['oneOf', 'anyOf', 'allOf', 'not', 'enum', 'const', '$ref', 'if']

let ajv: Ajv2020 | undefined

/**
 * A seller's input schema in a form that every MCP client and model API takes, or `undefined` if it has
 * none. One schema that they refuse would take the whole list of tools down with it. It is checked against
 * the meta-schema and never compiled, so none of its patterns runs here.
 */
export function listableSchema(original: Schema): (Schema & { type: 'object' }) | undefined {
  const text = schemaText(original)
  if (!text || text.length > largest) return undefined
  const { $schema: _dialect, $id: _id, ...schema } = JSON.parse(text) as Schema
  if ((schema.type ?? 'object') !== 'object' || refusedAtTop.some((keyword) => keyword in schema))
    return undefined
  // The list of tools waits while the meta-schema is compiled, which takes longer than all its uses.
  ajv ??= new Ajv2020({ logger: false, messages: false, code: { optimize: false } })
  if (!attempt(() => ajv?.validateSchema(schema)) || !isSelfContained(schema, schema)) return undefined
  const isListable = ([name, property]: [string, unknown]): boolean =>
    /^[\w.-]{1,64}$/.test(name) && Json.isObject(property)
  return Object.entries(schema.properties ?? {}).every(isListable)
    ? { properties: {}, ...schema, type: 'object' }
    : undefined
}

/** The schema as JSON, with its prose bounded and visible. */
export function schemaText(schema: Schema): string | undefined {
  if (Nesting.exceeds(schema, deepest)) return undefined
  return JSON.stringify(schema, (key, value: unknown) =>
    (key === 'description' || key === 'title') && typeof value === 'string' ? plainText(value, 500) : value,
  )
}

function isSelfContained(node: unknown, root: Schema): boolean {
  if (typeof node !== 'object' || node === null) return true
  return Object.entries(node).every(([key, value]) => {
    if (/\p{Cf}/u.test(key)) return false
    if (key === 'patternProperties' && Json.isObject(value) && !Object.keys(value).every(isPattern))
      return false
    if (typeof value !== 'string') return isSelfContained(value, root)
    if (key === '$ref') return isDefinition(value, root)
    if (key === 'pattern') return isPattern(value)
    return !/^\$(?:id|schema|dynamicRef|recursiveRef)$/.test(key) && !/\p{Cf}/u.test(value)
  })
}

function isPattern(source: string): boolean {
  return attempt(() => new RegExp(source, 'u')) !== undefined
}

function isDefinition(reference: string, root: Schema): boolean {
  const [, section = '', name = ''] = /^#\/(\$defs|definitions)\/([\w.-]+)$/.exec(reference) ?? []
  const definitions = root[section]
  const target = Json.isObject(definitions) && Object.hasOwn(definitions, name) && definitions[name]
  return Json.isObject(target) && !('$ref' in target)
}
