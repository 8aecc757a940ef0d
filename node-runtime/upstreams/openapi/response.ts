import { attempt } from '../../../sdk/protocol/Crypto.ts'
import * as Json from '../../../sdk/protocol/Json.ts'
import type * as Wire from '../../../sdk/protocol/Wire.ts'
import type { Redactor } from '../secrets.ts'

const largestAnswer = 32 * 1024 * 1024
/** Refusals of the seller, not of the buyer's arguments. Their text may describe the seller's account. */
const sellersFaults = new Set([401, 402, 403, 407, 429])

export async function readBytes(response: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length
    if (size > largestAnswer) throw new Error('its answer is larger than 32 MB')
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

/** Only a 2xx is a result to pay for. What the API says of the buyer's own mistake is passed on. */
export async function toResult(response: Response, tool: string, redact: Redactor): Promise<Wire.ToolResult> {
  const { status, headers } = response
  const bytes = await readBytes(response)
  const contentType = headers.get('content-type')?.toLowerCase() ?? ''
  const mimeType = contentType.split(';')[0]?.trim() || 'application/octet-stream'
  const [, charset = 'utf-8'] = /charset="?([\w-]+)/.exec(contentType) ?? []
  const decode = (): string | undefined =>
    attempt(() => new TextDecoder(charset, { fatal: true }).decode(bytes))

  if (!response.ok) {
    const said = redact.text(decode() ?? '').slice(0, 2000)
    const text = `The API answered HTTP ${status}${said && `: ${said}`}`
    if (status < 400 || status >= 500 || sellersFaults.has(status)) throw new Error(text)
    return { content: [{ type: 'text', text }], isError: true }
  }
  if (bytes.length === 0) return { content: [{ type: 'text', text: `Done (HTTP ${status}).` }] }
  const [, medium] = /^(image|audio)\/(?!svg)/.exec(mimeType) ?? []
  if (medium) return { content: [{ type: medium, data: bytes.toString('base64'), mimeType }] }
  const text =
    contentType === '' || /^text\/|json|xml\b|yaml|javascript|urlencoded/.test(mimeType)
      ? decode()
      : undefined
  if (text === undefined) {
    const resource = { uri: `farebox://result/${tool}`, mimeType, blob: bytes.toString('base64') }
    return { content: [{ type: 'resource', resource }] }
  }
  // Parsing would round a number of 16 digits or more, which the text keeps exactly.
  const parsed =
    mimeType.endsWith('json') && !/[:,[]\s*-?\d{16}/.test(text) && attempt(() => JSON.parse(text))
  return { content: [{ type: 'text', text }], ...(Json.isObject(parsed) && { structuredContent: parsed }) }
}
