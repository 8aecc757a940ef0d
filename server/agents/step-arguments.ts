import { typesOf } from '../../sdk/bridge/tool-arguments.ts'
import type { Schema } from '../../sdk/bridge/tool-schema.ts'
import type { Arguments } from '../../sdk/client/call.ts'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import * as Json from '../../sdk/protocol/Json.ts'
import { type Reference, referencesIn, replaceReferences } from './references.ts'
import { Stop } from './stop.ts'

/** The input and the steps' outputs so far, by name. `json` is a tool's structured result, where it gave one. */
export type Sources = Map<string, { text: string; json?: unknown }>

const longestText = 4_000_000

function parse(text: string): unknown {
  return attempt(() => JSON.parse(text.trim()))
}

function resolve(sources: Sources, { source, path, text: written }: Reference): string {
  const output = sources.get(source) ?? { text: '' }
  if (path.length === 0) return output.text
  output.json ??= parse(output.text)
  if (output.json === undefined) throw new Stop('failed', `${written} can't be read: ${source} is not JSON.`)
  let value: unknown = output.json
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key))
      throw new Stop('failed', `${written} can't be read: it has no "${key}".`)
    value = (value as Record<string, unknown>)[key]
  }
  return typeof value === 'string' ? value : JSON.stringify(value)
}

/** Fills templates in, up to one limit on all that they bring in together. */
export function filler(sources: Sources): (template: string) => string {
  let length = 0
  return (template) =>
    replaceReferences(template, (reference) => {
      const text = resolve(sources, reference)
      length += text.length
      if (length > longestText) throw new Stop('failed', 'The references bring in more than 4 MB of text.')
      return text
    })
}

/**
 * A step's arguments as a tool with this schema takes them, or what is wrong with them. Where the tool takes no
 * text, the template is JSON. References are filled in inside its strings, so no input can change its shape.
 */
export function buildArguments(
  templates: Record<string, string>,
  sources: Sources,
  schema: Schema,
): { args: Arguments; misfit?: string } {
  const fill = filler(sources)
  const properties = Json.isObject(schema.properties) ? schema.properties : {}
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : []
  const missing = required.find((name) => !Object.hasOwn(templates, String(name)))
  let misfit = missing === undefined ? undefined : `it needs ${missing}`

  const entries = Object.entries(templates).map(([name, template]) => {
    if (!Object.hasOwn(properties, name)) misfit ??= `it takes no ${name}`
    const types = typesOf(properties[name], schema, 4)
    if (types.includes('string') || types.includes('any')) return [name, fill(template)]
    const value =
      referencesIn(template)[0]?.text === template.trim()
        ? parse(fill(template))
        : fillJson(parse(template), fill)
    if (!kindsOf(value).some((kind) => types.includes(kind))) misfit ??= `${name} is of the wrong type`
    return [name, value === undefined ? fill(template) : value]
  })
  return { args: Object.fromEntries(entries), misfit }
}

function fillJson(value: unknown, fill: (template: string) => string): unknown {
  if (typeof value === 'string') return fill(value)
  if (Array.isArray(value)) return value.map((item) => fillJson(item, fill))
  if (!Json.isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fillJson(item, fill)]))
}

function kindsOf(value: unknown): string[] {
  if (Number.isInteger(value)) return ['integer', 'number']
  return [value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value]
}
