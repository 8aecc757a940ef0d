import * as z from 'zod'
import { plainText } from '../../sdk/client/plain-text.ts'

/** One argument of a tool, as far as a form or a table can show it. */
export interface Parameter {
  name: string
  /** How it is typed in. `json` takes whatever the others can't. */
  kind: 'text' | 'number' | 'choice' | 'json'
  /** In words: `string`, `list of number`. */
  type: string
  required: boolean
  description: string | undefined
  choices: unknown[]
  fallback: unknown
  example: unknown
}

const mostParameters = 50

// A browser takes seconds to wrap one word of thousands of letters, so a seller's text is cut short.
const longestName = 128
const longestDescription = 600

/** A seller's schema may be invalid anywhere, so each keyword that makes no sense is dropped alone. */
function lenient<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined)
}

const typeNames = lenient(z.union([z.string().transform((name) => [name]), z.array(z.string())]))

const property = z
  .object({
    type: typeNames,
    description: lenient(z.string()),
    enum: lenient(z.array(z.unknown()).min(1).max(200)),
    default: z.unknown().optional(),
    examples: lenient(z.array(z.unknown())),
    items: lenient(z.object({ type: typeNames })),
  })
  .catch({})

const form = z.object({
  type: z.literal('object'),
  properties: z.record(z.string().max(longestName), property).default({}),
  required: lenient(z.array(z.string())),
  oneOf: z.never().optional(),
  anyOf: z.never().optional(),
  allOf: z.never().optional(),
  $ref: z.never().optional(),
})

const kinds = new Map<string, Parameter['kind']>([
  ['string', 'text'],
  ['number', 'number'],
  ['integer', 'number'],
])

/** Undefined when a list of fields would misstate the schema: the arguments are then written as JSON. */
export function parametersOf(schema: unknown): Parameter[] | undefined {
  const { data } = form.safeParse(schema)
  if (!data || Object.keys(data.properties).length > mostParameters) return undefined
  return Object.entries(data.properties).map(([name, field]) => {
    const type = field.type?.filter((each) => each !== 'null').join(' or ') || 'any'
    const choices = field.enum ?? (type === 'boolean' ? [true, false] : [])
    const items = field.items?.type?.join(' or ')
    return {
      name,
      kind: choices.length > 0 ? 'choice' : (kinds.get(type) ?? 'json'),
      type: plainText(type === 'array' && items ? `list of ${items}` : type, 80),
      required: data.required?.includes(name) ?? false,
      description: field.description && plainText(field.description, longestDescription),
      choices,
      fallback: field.default,
      example: field.examples?.[0],
    }
  })
}

/** Arguments to show in a snippet: the seller's examples, and stand-ins for other required ones. */
export function sampleArguments(schema: unknown): Record<string, unknown> {
  const standIns = { text: 'hello world', number: 1, json: null }
  return Object.fromEntries(
    (parametersOf(schema) ?? [])
      .filter(({ required, fallback }) => required && fallback === undefined)
      .map(({ name, kind, choices, example }) => [
        name,
        example ?? (kind === 'choice' ? choices[0] : standIns[kind]),
      ]),
  )
}
