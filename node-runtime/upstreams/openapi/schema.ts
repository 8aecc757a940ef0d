import * as Json from '../../../sdk/protocol/Json.ts'
import { type Document, type Fields, listOf, objectOf, textOf } from './document.ts'

const holdsSchema = new Set(['items', 'additionalProperties', 'not', 'if', 'then', 'else', 'propertyNames'])
const holdsList = new Set(['allOf', 'anyOf', 'oneOf', 'prefixItems'])
const holdsMap = new Set(['properties', 'patternProperties'])
const holdsValue =
  /^(?:type|title|description|format|pattern|enum|const|default|examples|required|deprecated|multipleOf|uniqueItems|content(?:Encoding|MediaType)|(?:min|max)(?:imum|Length|Items|Properties)|exclusiveM(?:in|ax)imum)$/

/** In characters, about. A model has to read it, and the marketplace keeps no more than 64,000. */
const largest = 40_000
const depths = [12, 5, 3, 2, 1]

class TooLargeError extends Error {}

/**
 * A tool's input schema, from OpenAPI's dialect into self-contained JSON Schema. References are written out, and
 * cyclic ones go in `$defs`. One that would be too large loses its deepest levels, which then admit anything.
 */
export function toJsonSchema(document: Document, schema: Fields): Fields {
  for (const depth of depths) {
    try {
      return new Translation(document, depth).run(schema)
    } catch (error) {
      if (!(error instanceof TooLargeError)) throw error
    }
  }
  throw new Error('its parameters are too large to describe')
}

/** A schema with the words and the example that OpenAPI keeps beside it. */
export function described(
  document: Document,
  schema: Fields,
  { description, example, examples }: Fields,
): Fields {
  const shown = example ?? document.follow(Object.values(objectOf(examples))[0]).value
  return {
    ...schema,
    ...(description ? { description } : {}),
    ...(shown === undefined ? {} : { examples: [shown] }),
  }
}

class Translation {
  readonly #cyclic = new Map<string, string>()
  readonly #within = new Set<string>()
  #size = 0

  constructor(
    readonly document: Document,
    readonly deepest: number,
  ) {}

  run(schema: Fields): Fields {
    const translated = this.#schema(schema, 0)
    const $defs: Fields = {}
    for (const [reference, name] of this.#cyclic) $defs[name] = this.#schema({ $ref: reference }, 1)
    return this.#cyclic.size > 0 ? { ...translated, $defs } : translated
  }

  #schema(given: unknown, depth: number): Fields {
    this.#spend(10)
    if (given === false) return { not: {} }
    const reference = textOf(objectOf(given).$ref)
    if (this.#within.has(reference)) return { $ref: `#/$defs/${this.#nameOf(reference)}` }
    const schema = modernized(this.document.follow(given))
    if (depth >= this.deepest) return this.#value({ type: schema.type }, 0) as Fields
    if (reference) this.#within.add(reference)
    const entries = Object.entries(this.#writable(schema)).flatMap(([keyword, value]) => {
      this.#spend(keyword.length)
      const translated = this.#keyword(keyword, value, depth + 1)
      return translated === undefined ? [] : [[keyword, translated]]
    })
    this.#within.delete(reference)
    return Object.fromEntries(entries)
  }

  #keyword(keyword: string, value: unknown, depth: number): unknown {
    if (holdsSchema.has(keyword)) return typeof value === 'boolean' ? value : this.#schema(value, depth)
    if (holdsList.has(keyword)) return listOf(value).map((member) => this.#schema(member, depth))
    if (!holdsMap.has(keyword)) return holdsValue.test(keyword) ? this.#value(value, 0) : undefined
    const entries = Object.entries(objectOf(value))
    return Object.fromEntries(
      entries.map(([name, member]) => [this.#value(name, 0), this.#schema(member, depth)]),
    )
  }

  /** A request leaves out what only the server sets. */
  #writable(schema: Fields): Fields {
    if (!Json.isObject(schema.properties)) return schema
    const entries = Object.entries(schema.properties)
    this.#spend(3 * entries.length)
    const readOnly = new Set<unknown>(
      entries.flatMap(([name, member]) => (this.document.follow(member).readOnly ? [name] : [])),
    )
    const required = listOf(schema.required).filter((name) => !readOnly.has(name))
    const properties = Object.fromEntries(entries.filter(([name]) => !readOnly.has(name)))
    return { ...schema, properties, required: required.length > 0 ? required : undefined }
  }

  #value(value: unknown, depth: number): unknown {
    if (depth > 16) throw new TooLargeError()
    this.#spend(typeof value === 'string' ? value.length + 3 : 5)
    if (Array.isArray(value)) return value.map((member) => this.#value(member, depth + 1))
    if (!Json.isObject(value)) return value
    const entries = Object.entries(value).filter(([, member]) => member !== undefined)
    return Object.fromEntries(entries.map((entry) => this.#value(entry, depth) as [string, unknown]))
  }

  #nameOf(reference: string): string {
    const last = (reference.split('/').at(-1) ?? '').replace(/[^\w.-]/g, '_')
    const isTaken = [...this.#cyclic.values()].includes(last)
    const name = this.#cyclic.get(reference) ?? (isTaken ? `${last}_${this.#cyclic.size}` : last)
    this.#cyclic.set(reference, name)
    return name
  }

  #spend(characters: number): void {
    this.#size += characters
    if (this.#size > largest) throw new TooLargeError()
  }
}

/** Respells what OpenAPI 3.0 spells its own way. */
function modernized({ nullable, example, ...schema }: Fields): Fields {
  if (nullable === true && typeof schema.type === 'string') schema.type = [schema.type, 'null']
  if (!Array.isArray(schema.examples)) schema.examples = example === undefined ? undefined : [example]
  if (!Array.isArray(schema.required)) schema.required = undefined
  if (schema.format === 'binary') Object.assign(schema, { format: undefined, contentEncoding: 'base64' })
  if (schema.description !== undefined) schema.description = textOf(schema.description).slice(0, 1000)
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (schema[flag] === true) Object.assign(schema, { [flag]: schema[bound], [bound]: undefined })
    else if (schema[flag] === false) schema[flag] = undefined
  }
  return schema
}
