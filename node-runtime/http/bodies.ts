import type { IncomingMessage } from 'node:http'
import * as Nesting from '../../sdk/protocol/Nesting.ts'
import { HttpError } from './messages.ts'

/** Five megabytes of the tightest real data, such as pairs of numbers, stay under this. */
export const mostContainers = 1_000_000
const mostHeldBytes = 256 * 1024 * 1024
/** A body up to this size counts only while it arrives. */
const smallBody = 64 * 1024

const utf8 = new TextDecoder('utf-8', { fatal: true })

// One account for the process, as its nodes share one heap.
const held = new Map<IncomingMessage, number>()
/** The bodies that are still arriving, oldest first, each with the way to refuse it. */
const arriving = new Map<IncomingMessage, (error: HttpError) => void>()
let heldBytes = 0

function hold(request: IncomingMessage, bytes: number, room: number): void {
  held.set(request, (held.get(request) ?? 0) + bytes)
  heldBytes += bytes
  // The oldest goes, so that senders who stall can't keep out those who don't.
  for (const refuse of arriving.values()) {
    if (heldBytes <= room) break
    refuse(new HttpError(429, 'the node holds too many large requests; nothing ran, so try again shortly'))
  }
}

/** Call once a request has been dealt with. */
export function releaseBody(request: IncomingMessage): void {
  if (held.size === 0) return
  heldBytes -= held.get(request) ?? 0
  held.delete(request)
  arriving.delete(request)
}

/** The body as JSON. Rejects with a 413 past `limit` bytes, without keeping them, and a 400 if it isn't JSON. */
export function readJson(request: IncomingMessage, limit: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const declared = Number(request.headers['content-length'])
    let chunks: Buffer[] | undefined = []
    let size = 0
    function refuse(error: HttpError): void {
      chunks = undefined
      releaseBody(request)
      reject(error)
    }
    const tooLarge = (): void => refuse(new HttpError(413, `the request is larger than ${limit} bytes`))
    if (declared > limit) return tooLarge()

    request.on('data', (chunk: Buffer) => {
      if (!chunks) return
      size += chunk.length
      if (size > limit) return tooLarge()
      chunks.push(chunk)
      if (chunk.length === declared) return
      arriving.set(request, refuse)
      hold(request, chunk.length, Math.max(mostHeldBytes, 4 * limit))
    })
    request.on('end', () => {
      if (!chunks) return
      const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)
      chunks = undefined
      if (size <= smallBody) releaseBody(request)
      else arriving.delete(request)
      try {
        const text = utf8.decode(bytes)
        if (!Nesting.opensMoreThan(text, mostContainers)) return resolve(JSON.parse(text))
        refuse(new HttpError(413, `the request has more than ${mostContainers} objects and arrays`))
      } catch {
        refuse(new HttpError(400, 'the body is not JSON'))
      }
    })
    request.on('error', () => chunks && refuse(new HttpError(400, 'the request was cut short')))
  })
}
