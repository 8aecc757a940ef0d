import { setImmediate } from 'node:timers/promises'
import type * as Wire from '../../../sdk/protocol/Wire.ts'
import { type Body, readBody } from './body.ts'
import { type Document, type Fields, listOf, objectOf, textOf } from './document.ts'
import { described, toJsonSchema } from './schema.ts'
import { type Access, type Additions, additionsFor } from './security.ts'

export interface Parameter {
  /** Its name among the tool's arguments. */
  argument: string
  name: string
  place: keyof typeof defaultStyles
  style: string
  explode: boolean
  required: boolean
  /** Sent as JSON text, in place of a style. */
  isJson: boolean
  /** The document says that a path's value may hold a slash. */
  allowReserved: boolean
  /** The only keys that an object may have, where its schema lists them. */
  keys?: string[]
}

export interface Operation {
  definition: Wire.Tool
  method: string
  path: string
  server: URL
  parameters: Parameter[]
  body?: Body
  accept: string
  additions: Additions
}

export interface Api {
  operations: Map<string, Operation>
  /** Every path in the document by method, sold or not, in segments. */
  routes: Map<string, string[][]>
  notes: string[]
}

export type ApiOptions = Access & { baseUrl?: string }

const methods = ['get', 'head', 'post', 'put', 'patch', 'delete']
const defaultStyles = { path: 'simple', query: 'form', header: 'simple', cookie: 'form' }
/** Headers that steer a request, or say who makes it. */
const reservedHeader =
  /^(?:accept(?:-encoding)?|(?:proxy-)?authorization|connection|content-(?:type|length|encoding)|cookie|expect|forwarded|host|keep-alive|te|transfer-encoding|upgrade|x-(?:forwarded-.*|(?:http-)?method(?:-override)?|original-url|rewrite-url))$/
const mostOperations = 5000
const mostParameters = 500

/** One tool for each operation. An operation that can't be sold gets a note, and spoils no other. */
export async function readApi(document: Document, options: ApiOptions): Promise<Api> {
  const api: Api = { operations: new Map(), routes: new Map(methods.map((name) => [name, []])), notes: [] }
  const faults = new Map<string, string[]>()
  const names = new Set<string>()
  function attempt(subject: string, work: () => void): void {
    try {
      work()
    } catch (error) {
      const { message } = error as Error
      const subjects = faults.get(message) ?? []
      subjects.push(subject)
      faults.set(message, subjects)
    }
  }

  for (const [path, entry] of Object.entries(objectOf(document.root.paths))) {
    if (!path.startsWith('/')) continue
    if (names.size >= mostOperations) throw new Error(`it has more than ${mostOperations} operations`)
    // A large document must not hold up calls.
    await setImmediate()
    attempt(path, () => {
      const item = document.follow(entry)
      for (const method of methods.filter((name) => item[name])) {
        const operation = objectOf(item[method])
        api.routes.get(method)?.push(path.split('/'))
        const name = toolName(textOf(operation.operationId), method, path, names)
        names.add(name)
        const source = { document, item, operation, method, path, name }
        attempt(name, () => api.operations.set(name, readOperation(source, options)))
      }
    })
  }
  for (const [fault, subjects] of faults) {
    const more = subjects.length > 3 ? ` and ${subjects.length - 3} more` : ''
    api.notes.push(`${subjects.slice(0, 3).join(', ')}${more}: ${fault}.`)
  }
  return api
}

function slug(text: string): string {
  return text
    .replace(/[^\w.-]+/g, '_')
    .replace(/^_|_$/g, '')
    .slice(0, 60)
}

function unique(name: string, taken: ReadonlySet<string>): string {
  let free = name
  for (let count = 2; taken.has(free); count++) free = `${name}_${count}`
  return free
}

function toolName(operationId: string, method: string, path: string, taken: ReadonlySet<string>): string {
  const byPath = slug(`${method} ${path.replaceAll('{', ' by ')}`)
  return unique(slug(operationId) && !taken.has(slug(operationId)) ? slug(operationId) : byPath, taken)
}

interface Source {
  document: Document
  item: Fields
  operation: Fields
  method: string
  path: string
  name: string
}

function readOperation(source: Source, options: ApiOptions): Operation {
  const { document, operation, method, path, name } = source
  const additions = additionsFor(document, operation, options)
  const server = serverOf(source, options)
  const readOnly = method === 'get' || method === 'head'
  const content = readOnly ? undefined : readBody(document, operation)
  const properties = new Map<string, Fields>()
  const taken = new Set(content ? ['body'] : [])

  const parameters = declaredParameters(source).flatMap((declared): Parameter[] => {
    const [name, place] = [textOf(declared.name), declared.in as Parameter['place']]
    const key = place === 'header' ? name.toLowerCase() : name
    if (place !== 'path' && additions[place].has(key)) return []
    if (place === 'header' ? reservedHeader.test(key) : place === 'query' && server.searchParams.has(key))
      return []
    const argument = unique(taken.has(slug(name)) ? slug(`${name} ${place}`) : slug(name) || place, taken)
    taken.add(argument)
    const [media] = Object.values(objectOf(declared.content))
    const schema = objectOf(objectOf(media).schema ?? declared.schema)
    properties.set(argument, described(document, schema, declared))
    const style = textOf(declared.style) || defaultStyles[place]
    const { properties: members, additionalProperties } = document.follow(schema)
    return [
      {
        argument,
        name,
        place,
        style,
        explode: typeof declared.explode === 'boolean' ? declared.explode : style === 'form',
        required: place === 'path' || declared.required === true,
        isJson: media !== undefined,
        allowReserved: declared.allowReserved === true,
        keys: additionalProperties ? undefined : Object.keys(objectOf(members)),
      },
    ]
  })
  if (content) properties.set('body', content.schema)

  const required = parameters.flatMap((parameter) => (parameter.required ? [parameter.argument] : []))
  const inputSchema = toJsonSchema(document, {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: content?.body.required ? [...required, 'body'] : required,
    additionalProperties: false,
  })
  const words = [...new Set([operation.summary, operation.description].map((text) => textOf(text).trim()))]
  const definition = {
    name,
    description: words.filter(Boolean).join('\n\n').slice(0, 4000) || `${method.toUpperCase()} ${path}`,
    inputSchema,
    annotations: {
      readOnlyHint: readOnly,
      idempotentHint: readOnly || method === 'put' || method === 'delete',
    },
  }
  const accept = JSON.stringify(Object.keys(objectOf(successOf(source).content))).includes('json')
    ? 'application/json, */*;q=0.5'
    : '*/*'
  return { definition, method, path, server, parameters, body: content?.body, accept, additions }
}

function successOf({ document, operation }: Source): Fields {
  const [, response] =
    Object.entries(objectOf(operation.responses)).find(([status]) => status.startsWith('2')) ?? []
  return document.follow(response)
}

/** The operation's own replace its path's. A variable that only the path's text names is a parameter too. */
function declaredParameters({ document, item, operation, path }: Source): Fields[] {
  const implied = [...path.matchAll(/\{([^{}]+)\}/g)].map(([, name]) => ({ name, in: 'path', schema: {} }))
  const given = [...implied, ...listOf(item.parameters), ...listOf(operation.parameters)]
  if (given.length > mostParameters) throw new Error(`it has more than ${mostParameters} parameters`)
  const all = given
    .map((parameter) => document.follow(parameter))
    .filter((parameter) => Object.hasOwn(defaultStyles, textOf(parameter.in)))
  return [
    ...new Map(all.map((parameter) => [`${parameter.in} ${textOf(parameter.name)}`, parameter])).values(),
  ]
}

function serverOf({ document, item, operation }: Source, { baseUrl }: ApiOptions): URL {
  const [server] = [operation, item, document.root].flatMap(({ servers }) => listOf(servers).slice(0, 1))
  const { url, variables } = objectOf(server)
  const declared = textOf(url).replace(/\{([^{}]+)\}/g, (_, name) =>
    textOf(objectOf(objectOf(variables)[name]).default),
  )
  const text = baseUrl ?? (declared || '/')
  const resolved =
    text.length <= 2000 && URL.canParse(text, document.url) ? new URL(text, document.url) : undefined
  if (!resolved || !/^https?:$/.test(resolved.protocol)) {
    throw new Error('the document gives no http(s) server for it, so give the base URL')
  }
  return resolved
}
