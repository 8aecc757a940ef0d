import { type Document, type Fields, listOf, objectOf, textOf } from './document.ts'
import { described } from './schema.ts'

export interface Body {
  mediaType: string
  /** How the `body` argument holds it. */
  encoding: 'structured' | 'text' | 'base64'
  required: boolean
  /** Of a multipart body, the media type of each field that is a file. */
  files: Map<string, string>
}

const preferred = [/^[^;]*json/, /x-www-form-urlencoded/, /^multipart\/form-data/, /^\*/, /./]
const anyBytes = 'application/octet-stream'
const mostFields = 500
const mostParts = 20

/** An operation's request body, with the schema of its `body` argument. */
export function readBody(document: Document, operation: Fields): { body: Body; schema: Fields } | undefined {
  const { content, required, description } = document.follow(operation.requestBody)
  const offered = Object.keys(objectOf(content))
  const chosen = preferred.map((kind) => offered.find((type) => kind.test(type))).find(Boolean)
  if (!chosen) return undefined
  const media = objectOf(objectOf(content)[chosen])
  const mediaType = /^\*|\*\+json/.test(chosen)
    ? 'application/json'
    : chosen.includes('*')
      ? anyBytes
      : chosen
  const isText = /^text\/|xml|yaml|graphql|ndjson/.test(mediaType)
  const encoding = isText ? 'text' : /json|form/.test(mediaType) ? 'structured' : 'base64'
  const files = mediaType.startsWith('multipart/form-data')
    ? filesOf(document, media)
    : new Map<string, string>()
  const body: Body = { mediaType, encoding, required: required === true, files }
  if (encoding !== 'structured') {
    return {
      body,
      schema: { type: 'string', contentMediaType: mediaType, ...(!isText && { contentEncoding: 'base64' }) },
    }
  }
  // Nothing in an OpenAPI 3.1 schema of a file tells a buyer how to write it.
  const hint = files.size > 0 ? `Give files as base64: ${[...files.keys()].join(', ')}. ` : ''
  const words = (hint + textOf(description)).trim()
  return { body, schema: described(document, objectOf(media.schema), { ...media, description: words }) }
}

function filesOf(document: Document, { schema, encoding }: Fields): Map<string, string> {
  const fields = partsOf(document, schema).flatMap(({ properties }) => Object.entries(objectOf(properties)))
  const files = new Map<string, string>()
  for (const [name, field] of fields.slice(0, mostFields)) {
    const file = partsOf(document, field).find(
      // With a `contentEncoding`, the API itself wants the text and not the bytes.
      ({ format, contentMediaType, contentEncoding }) =>
        format === 'binary' || (contentMediaType && !contentEncoding),
    )
    if (!file) continue
    const type = textOf(objectOf(objectOf(encoding)[name]).contentType ?? file.contentMediaType)
    files.set(name, /^[\w.+-]+\/[\w.+-]+$/.test(type) ? type : anyBytes)
  }
  return files
}

/** A schema, and those that it is made of or is a list of. */
function partsOf(document: Document, schema: unknown): Fields[] {
  const parts = [document.follow(schema)]
  for (const { allOf, anyOf, oneOf, items } of parts) {
    const members = [...[allOf, anyOf, oneOf].flatMap(listOf), ...(items ? [items] : [])]
    parts.push(...members.slice(0, mostParts - parts.length).map((member) => document.follow(member)))
  }
  return parts
}
