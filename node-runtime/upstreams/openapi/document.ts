import { load, YAMLException } from 'js-yaml'
import { attempt } from '../../../sdk/protocol/Crypto.ts'
import * as Json from '../../../sdk/protocol/Json.ts'
import { parseJson } from '../../../sdk/system/config-file.ts'
import { yamlSchema } from '../../yaml-schema.ts'

export type Fields = Record<string, unknown>

/** Gives the text at a URL, or refuses to. */
export type Reader = (url: URL) => Promise<string>

const mostFiles = 500
const largestInAll = 64 * 1024 * 1024
const longestChain = 32
/** Of a schema's keywords or a parameter's fields, not of its properties. */
const mostFields = 100

/** An OpenAPI document with the files that it refers to. Every `$ref` in it is an absolute URL. */
export class Document {
  readonly #files = new Map<string, unknown>()
  readonly #targets = new Map<string, Fields>()
  #size = 0

  private constructor(readonly url: URL) {}

  static async read(url: URL, reader: Reader): Promise<Document> {
    const document = new Document(url)
    const wanted = new Set([fileOf(url)])
    for (const file of wanted) {
      try {
        if (document.#files.size >= mostFiles) throw new Error(`it is past the limit of ${mostFiles} files`)
        const value = document.#parse(await reader(new URL(file)))
        document.#files.set(file, value)
        for (const other of makeAbsolute(value, file)) wanted.add(other)
      } catch (error) {
        if (document.#files.size === 0) throw error
        // Only the operations that need this file are lost.
        document.#files.set(file, error)
      }
    }
    const { openapi, swagger } = document.root
    if (swagger) throw new Error('it is Swagger 2. Convert it to OpenAPI 3, as `npx swagger2openapi` does')
    if (!/^3(?:\.|$)/.test(`${openapi}`))
      throw new Error('it has no `openapi: 3.x` field, so it is not OpenAPI 3')
    return document
  }

  get root(): Fields {
    return objectOf(this.#files.get(fileOf(this.url)))
  }

  /** An object, or the one that it refers to with its own fields laid over it. */
  follow(value: unknown, links = 0): Fields {
    const found = objectOf(value)
    if (Object.keys(found).length > mostFields)
      throw new Error(`an object in it has over ${mostFields} fields`)
    if (typeof found.$ref !== 'string') return found
    const { $ref, ...siblings } = found
    if (links === longestChain) throw new Error(`the $ref ${shown($ref)} leads only to itself`)
    const target = this.#targets.get($ref) ?? this.follow(this.#target($ref), links + 1)
    this.#targets.set($ref, target)
    return { ...target, ...siblings }
  }

  #target(reference: string): unknown {
    const [file = '', pointer = ''] = reference.split('#')
    let value = this.#files.get(file)
    if (value instanceof Error) throw new Error(`${file.split('/').at(-1)} can't be read: ${value.message}`)
    for (const token of pointer.split('/').slice(1)) {
      const key = decodeURIComponent(token).replaceAll('~1', '/').replaceAll('~0', '~')
      value = Object.hasOwn(Object(value), key) ? (value as Fields)[key] : undefined
    }
    if (value === undefined || /^[^/]/.test(pointer))
      throw new Error(`the $ref ${shown(reference)} leads nowhere`)
    return value
  }

  #parse(text: string): unknown {
    this.#size += text.length
    if (this.#size > largestInAll) throw new Error('it is larger than 64 MB')
    if (text.includes('\0')) throw new Error('it is not UTF-8 text. Save it as UTF-8')
    if (/^\s*</.test(text))
      throw new Error('it is a web page. Give the JSON or YAML document that the page shows')
    if (/^\s*(?:\{|\/[/*])/.test(text)) return attempt(() => JSON.parse(text)) ?? parseJson(text)
    try {
      return load(text, { schema: yamlSchema })
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error
      const hint = text.includes(':\u00a0')
        ? '. Replace the no-break space after a colon with a plain one'
        : ''
      throw new Error(
        `${error.mark ? `line ${error.mark.line + 1}` : 'it'} is not YAML: ${error.reason}${hint}`,
      )
    }
  }
}

export function objectOf(value: unknown): Fields {
  return Json.isObject(value) ? value : {}
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

/** YAML reads `title: 2048` as a number. */
export function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : ''
}

function fileOf(url: URL): string {
  return url.href.split('#')[0] as string
}

function shown(reference: string): string {
  return reference.replace(/^[^#]*(?=#)/, '')
}

/** Gives the files that are referred to. YAML's aliases can make a value a graph, so each part is seen once. */
function makeAbsolute(root: unknown, base: string): Set<string> {
  const files = new Set<string>()
  const parts = new Set([root])
  for (const part of parts) {
    if (Json.isObject(part) && typeof part.$ref === 'string' && URL.canParse(part.$ref, base)) {
      const url = part.$ref.startsWith('#') ? undefined : new URL(part.$ref, base)
      part.$ref = url?.href ?? base + part.$ref
      if (url) files.add(fileOf(url))
    }
    for (const child of Object.values(Object(part))) if (typeof child === 'object' && child) parts.add(child)
  }
  return files
}
