import * as Json from '../../../sdk/protocol/Json.ts'
import type { Body } from './body.ts'
import type { Api, Operation, Parameter } from './operations.ts'
import { bracketed, inline, invalid, type Pair, pairs, percentEncode } from './styles.ts'

export interface HttpRequest {
  url: string
  method: string
  headers: Record<string, string>
  body?: string | FormData | Uint8Array<ArrayBuffer>
}

type Arguments = Record<string, unknown>

/**
 * The request for a buyer's arguments. It checks only that each stays a value in its own place; whether the
 * values are right is the API's to say, so no pattern of the seller's runs here.
 */
export function buildRequest(api: Api, operation: Operation, args: Arguments): HttpRequest {
  const { server, parameters, additions, body } = operation
  const known = [...parameters.map(({ argument }) => argument), ...(body ? ['body'] : [])]
  const unknown = Object.keys(args).find((name) => !known.includes(name))
  if (unknown !== undefined)
    throw invalid(unknown, `there is no such argument; it takes ${known.join(', ') || 'none'}`)

  const variables = new Map<string, string>()
  const headers: Record<string, string> = { accept: operation.accept }
  const fields = { query: [] as Pair[], cookie: [] as Pair[] }
  for (const parameter of parameters) {
    const { argument, name, place } = parameter
    const given = Object.hasOwn(args, argument) ? args[argument] : undefined
    if (given === undefined || given === null) {
      if (parameter.required) throw invalid(argument, 'it is required')
      continue
    }
    const value = parameter.isJson ? JSON.stringify(given) : given
    if (place === 'path')
      variables.set(
        name,
        inline(parameter, value, (text) => pathText(parameter, text)),
      )
    else if (place === 'header')
      headers[name.toLowerCase()] = inline(parameter, value, (text) => headerText(parameter, text))
    else fields[place] = fields[place].concat(ownPairs(operation, parameter, value))
  }

  const sellers = (place: keyof typeof fields, encode: (text: string) => string): string[] => [
    ...[...additions[place]].map(([name, secret]) => `${percentEncode(name)}=${encode(secret)}`),
    ...fields[place].map(joined),
  ]
  const query = [server.search.slice(1), ...sellers('query', percentEncode)].filter(Boolean).join('&')
  const cookie = [additions.header.get('cookie'), ...sellers('cookie', String)].filter(Boolean).join('; ')
  const content = body && encodeBody(operation, body, args.body)
  if (body && content !== undefined && !(content instanceof FormData))
    headers['content-type'] = body.mediaType
  return {
    url:
      server.origin +
      server.pathname.replace(/\/+$/, '') +
      pathOf(api, operation, variables) +
      (query && `?${query}`),
    method: operation.method.toUpperCase(),
    headers: { ...headers, ...Object.fromEntries(additions.header), ...(cookie && { cookie }) },
    body: content,
  }
}

function joined([name, value]: Pair): string {
  return `${percentEncode(name)}=${value}`
}

/** Many servers and proxies decode `%2F` before they route, so encoding a slash does not contain it. */
function pathText({ argument, allowReserved }: Parameter, text: string): string {
  const decoded = text.replace(/%(?:25)*(2e|2f|5c)/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  )
  const parts = decoded.split(/[/\\]/)
  if (parts.length > 1 && !allowReserved) throw invalid(argument, 'it may not hold a slash')
  if (parts.some((part) => /^\.\.?(?:;|$)/.test(part))) throw invalid(argument, 'it may not be "." or ".."')
  return percentEncode(text)
}

function headerText({ argument }: Parameter, text: string): string {
  if (/[^\x20-\x7e]/.test(text)) throw invalid(argument, 'a header takes only printable ASCII')
  return text
}

function pathOf({ routes }: Api, { path, method }: Operation, variables: Map<string, string>): string {
  const template = path.split('/')
  const segments = template.map((segment) => {
    const filled = segment.replace(/\{([^{}]+)\}/g, (_, name) => variables.get(name) ?? '')
    if (filled !== segment && /^\.{0,2}$/.test(filled))
      throw invalid(segment, 'it may not be empty, "." or ".."')
    return filled
  })
  // `/users/{id}` must not be a way to `/users/export`, which may cost more or not be for sale.
  const isVariable = (segment = ''): boolean => segment.includes('{')
  const rival = routes
    .get(method)
    ?.find(
      (route) =>
        route.length === segments.length &&
        route.every(
          (part, index) => isVariable(part) || part.toLowerCase() === segments[index]?.toLowerCase(),
        ) &&
        isVariable(
          template[route.findIndex((part, index) => isVariable(part) !== isVariable(template[index]))],
        ),
    )
  if (rival) throw invalid(path, 'that value names another operation')
  return segments.join('/')
}

/** An exploded object's keys become fields of their own, so they are the buyer's only if the document says so. */
function ownPairs(operation: Operation, parameter: Parameter, value: unknown): Pair[] {
  const found = pairs(parameter, value)
  if (!Json.isObject(value) || !parameter.explode || parameter.style === 'deepObject') return found
  for (const key of Object.keys(value)) {
    if (parameter.keys && !parameter.keys.includes(key))
      throw invalid(parameter.argument, `it has no field "${key.slice(0, 64)}"`)
    assertNotSellers(operation, parameter.argument, key)
  }
  return found
}

/** Servers fold a field's case, brackets and punctuation in many ways, and some read a form as they do a query. */
function assertNotSellers({ additions, server }: Operation, argument: string, field: string): void {
  const folded = (name: string): string => name.toLowerCase().replace(/\[.*|[^a-z0-9]/gs, '')
  const sellers = [
    ...additions.query.keys(),
    ...additions.cookie.keys(),
    ...server.searchParams.keys(),
    'access_token',
  ]
  if (field === '_method' || sellers.some((name) => folded(name) === folded(field))) {
    throw invalid(argument, `it may not set "${field.slice(0, 64)}"`)
  }
}

function encodeBody(operation: Operation, body: Body, value: unknown): HttpRequest['body'] {
  if (value === undefined || (value === null && !body.required)) {
    if (body.required) throw invalid('body', 'it is required')
    return undefined
  }
  if (body.encoding === 'base64') return bytes('body', value)
  if (body.encoding === 'text') {
    if (typeof value !== 'string') throw invalid('body', 'expected a string')
    return value
  }
  if (Json.isObject(value)) for (const field of Object.keys(value)) assertNotSellers(operation, 'body', field)
  if (body.mediaType.includes('json')) return JSON.stringify(value)
  if (!Json.isObject(value)) throw invalid('body', 'expected an object')
  const entries = Object.entries(value).filter(([, member]) => member !== null)
  if (!body.mediaType.startsWith('multipart/')) {
    const fields = entries.flatMap(([name, member]) =>
      Array.isArray(member) && member.every((item) => typeof item !== 'object')
        ? member.flatMap((item) => bracketed(name, item))
        : bracketed(name, member),
    )
    return fields.map(joined).join('&')
  }
  const form = new FormData()
  for (const [name, member] of entries) {
    const type = body.files.get(name)
    for (const item of [member].flat()) {
      if (type) form.append(name, new Blob([bytes(`body.${name}`, item)], { type }), name)
      else form.append(name, typeof item === 'string' ? item : JSON.stringify(item))
    }
  }
  return form
}

function bytes(argument: string, value: unknown): Uint8Array<ArrayBuffer> {
  if (typeof value !== 'string' || /[^\w+/=\r\n-]/.test(value)) throw invalid(argument, 'expected base64')
  return Buffer.from(value, 'base64')
}
