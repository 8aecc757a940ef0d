import { hexToBytes } from '@noble/hashes/utils.js'
import { LRUCache } from 'lru-cache'
import * as z from 'zod'
import * as Anchor from '../protocol/Anchor.ts'
import * as Envelope from '../protocol/Envelope.ts'

const header = z
  .string()
  .trim()
  .regex(/^[0-9a-f]{160}$/i, 'expected 160 hex digits')
  .transform((hex) => hexToBytes(hex))
const listed = z.object({
  height: z.union([z.int(), z.string().regex(/^\d+$/).transform(Number)]),
  header: header.nullable(),
})

/** Headers that the user vouches for, as `{height, header}` objects with the header in hex. */
export function listedHeaders(values: readonly unknown[]): Anchor.Headers {
  const blocks = values.map((value) => Envelope.parseShape(listed, value, 'list of block headers'))
  const byHeight = new Map(blocks.map((block) => [block.height, block.header ?? undefined]))
  return async (height) => byHeight.get(height)
}

/** Headers from an Esplora API, which is trusted to know which block is at a height. */
export function esploraHeaders(fetch: typeof globalThis.fetch, url: string): Anchor.Headers {
  async function get(path: string): Promise<string | undefined> {
    const address = `${url.replace(/\/+$/, '')}/${path}`
    const response = await fetch(address, { signal: AbortSignal.timeout(20_000) }).catch((cause) => {
      throw new Error(`The Esplora server could not be reached for ${path}.`, { cause })
    })
    const text = await response.text()
    if (!response.ok && response.status !== 404)
      throw new Error(`The Esplora server answered HTTP ${response.status}.`)
    return response.ok ? text.trim() : undefined
  }

  const cache = new LRUCache<number, { header?: Uint8Array }>({
    max: 10_000,
    async fetchMethod(height) {
      const hash = await get(`block-height/${height}`)
      if (hash === undefined) return {}
      const bytes =
        Envelope.hash.safeParse(hash).success && header.safeParse(await get(`block/${hash}/header`)).data
      if (!bytes || Anchor.blockHash(bytes) !== hash)
        throw new Error(`The Esplora server gave a bad header for block ${height}.`)
      return { header: bytes }
    },
  })
  return async (height) => (await cache.fetch(height))?.header
}
