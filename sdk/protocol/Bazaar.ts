import type * as Wire from './Wire.ts'
import * as X402 from './X402.ts'

export const types = ['http', 'mcp'] as const

/** The transport on which a tool is offered. */
export type Type = (typeof types)[number]

/** The parts of an x402 challenge, or of a Bazaar's entry, that say what is on sale. */
export interface Description {
  resource: { url: string; description: string | undefined; mimeType: string }
  extensions: { bazaar: { info: object; schema: object } }
}

type Schema = Record<string, unknown>

/** It travels in HTTP headers. */
const longestDescription = 300
const bodyPointer = '#/properties/input/properties/body'

export function describe(endpoint: string, tool: Wire.Tool, type: Type): Description {
  const description = tool.description?.slice(0, longestDescription).replace(/[\ud800-\udbff]$/, '')
  const url = X402.url(endpoint, type === 'http' ? tool.name : undefined)
  const [input, properties] = type === 'http' ? overHttp(tool) : overMcp(tool)
  const inputSchema = { type: 'object', properties, required: Object.keys(properties) }
  const schema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    properties: { input: inputSchema },
    required: ['input'],
  }
  return {
    resource: { url, description, mimeType: 'application/json' },
    extensions: { bazaar: { info: { input }, schema } },
  }
}

function overMcp({ name: toolName, description, inputSchema }: Wire.Tool): [object, Schema] {
  const input = { type: 'mcp', toolName, description, transport: 'streamable-http', inputSchema }
  return [input, { type: { const: 'mcp' }, toolName: { type: 'string' }, inputSchema: { type: 'object' } }]
}

/** A Bazaar drops an entry whose example fails its schema, so with no example the schema only tells what it needs. */
function overHttp({ inputSchema }: Wire.Tool): [object, Schema] {
  const example = exampleArguments(inputSchema)
  const { required, ...lenient } = inputSchema
  const body = example ? inputSchema : { ...lenient, $comment: `Required: ${JSON.stringify(required)}` }
  const properties = { type: { const: 'http' }, method: { enum: ['POST'] }, bodyType: { enum: ['json'] } }
  return [
    { type: 'http', method: 'POST', bodyType: 'json', body: example ?? {} },
    { ...properties, body: nested(body) },
  ]
}

/** A schema for use inside another. Its own references move with it, and a Bazaar allows no others. */
function nested(schema: Schema): Schema {
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (typeof value !== 'string' || !['$ref', '$id', '$schema'].includes(key)) return value
    return key === '$ref' && /^#(\/|$)/.test(value) ? bodyPointer + value.slice(1) : undefined
  })
}

/** Undefined unless every required argument has an example, a default or a list of values. */
export function exampleArguments({ required, properties }: Schema): Record<string, unknown> | undefined {
  const entries = (Array.isArray(required) ? required : []).map((name): [string, unknown] => {
    const schema = Object(Object(properties)[name])
    return [name, schema.examples?.[0] ?? schema.default ?? schema.const ?? schema.enum?.[0]]
  })
  return entries.every(([, value]) => value !== undefined) ? Object.fromEntries(entries) : undefined
}
