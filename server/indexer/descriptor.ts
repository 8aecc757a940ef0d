import { keccak256, zeroHash } from 'viem'
import * as z from 'zod'
import type { Link } from '../catalogue/card.ts'
import { download, parseJson, Unreadable } from './download.ts'
import { boundedLine } from './text.ts'

/** How the indexer reaches what strangers host. */
export interface Outside {
  fetch: typeof fetch
  ipfsGateway?: string
}

export interface Description {
  name: string
  summary: string | null
  links: Link[]
}

const descriptor = z.object({
  name: z
    .string()
    .transform((name) => boundedLine(name, 80))
    .pipe(z.string().min(1)),
  summary: z.string().catch(''),
  links: z.record(z.string(), z.unknown()).catch({}),
})

const link = z.url({ protocol: /^https?$/, normalize: true }).max(500)

/** Reads a service's descriptor or an operator's profile. A zero hash lets the document change. */
export async function readDescriptor(
  outside: Outside,
  uri: string,
  hash: string = zeroHash,
): Promise<Description> {
  const bytes = await bytesAt(outside, uri.trim())
  if (hash !== zeroHash && keccak256(bytes) !== hash) {
    throw new Unreadable('its keccak-256 hash is not the one in the registry')
  }
  const { data } = descriptor.safeParse(parseJson(bytes))
  if (!data) throw new Unreadable('it has no "name"')
  const links = Object.entries(data.links)
    .slice(0, 8)
    .flatMap(([label, given]) => {
      const url = link.safeParse(given).data
      return url ? [{ label: boundedLine(label, 40) || 'Link', url }] : []
    })
  return { name: data.name, summary: boundedLine(data.summary, 400) || null, links }
}

function bytesAt(outside: Outside, uri: string): Promise<Uint8Array> {
  if (!uri) throw new Unreadable('the listing names none')
  // The platform decodes a data URI without touching the network.
  if (uri.startsWith('data:')) return download(fetch, uri)
  if (!uri.startsWith('ipfs://')) return download(outside.fetch, uri)
  if (!outside.ipfsGateway) throw new Unreadable('this marketplace has no IPFS gateway')
  const base = `${outside.ipfsGateway.replace(/(\/ipfs)?\/?$/, '')}/ipfs/`
  const { href } = new URL(base + uri.slice('ipfs://'.length))
  if (!href.startsWith(new URL(base).href)) throw new Unreadable('it is not an IPFS path')
  return download(outside.fetch, href)
}
