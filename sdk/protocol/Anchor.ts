import { equalBytes } from '@noble/curves/utils.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import * as z from 'zod'
import * as Base64 from './Base64.ts'
import { attempt } from './Crypto.ts'
import * as Envelope from './Envelope.ts'
import * as OtsProof from './OtsProof.ts'

const schema = z.looseObject({
  status: z.enum(['pending', 'confirmed']),
  proof: z.string().max(100_000),
  calendars: z.array(z.string()).nullish(),
  block_height: z.int().nonnegative().nullish(),
  block_hash: Envelope.hash.nullish(),
  upgraded_at: z.string().nullish(),
})

/** An envelope's `ots` field. It is not signed, so it proves nothing until `check` says so. */
export type Ots = z.output<typeof schema>

/** `claimed` says that it is confirmed, but no trusted header bears that out. */
export type Anchor =
  { status: 'none' | 'pending' | 'claimed' } | { status: 'confirmed'; height: number; blockTime: string }

/** A trusted source of 80-byte block headers. */
export type Headers = (height: number) => Promise<Uint8Array | undefined>

export interface Anchorable {
  id: string
  ots?: unknown
}

export function read({ id, ots }: Anchorable): { ots: Ots; proof: OtsProof.Proof } | undefined {
  const { data } = schema.safeParse(ots)
  const bytes = data && Base64.decode(data.proof)
  const proof = bytes && attempt(() => OtsProof.parse(bytes, hexToBytes(id)))
  return proof && { ots: data, proof }
}

export async function check(envelope: Anchorable, headers?: Headers): Promise<Anchor> {
  if (!envelope.ots) return { status: 'none' }
  const anchor = read(envelope)
  if (anchor?.ots.status === 'pending') return { status: 'pending' }
  const height = anchor?.ots.block_height
  if (!anchor || !headers || typeof height !== 'number') return { status: 'claimed' }
  const block = await confirm(anchor.proof, headers, height)
  if (!block || block.hash !== anchor.ots.block_hash) return { status: 'claimed' }
  return { status: 'confirmed', height, blockTime: block.time }
}

export interface Block {
  height: number
  hash: string
  time: string
}

/** The earliest block, or the one at `height`, whose trusted header holds a root that the proof reaches. */
export async function confirm(
  proof: OtsProof.Proof,
  headers: Headers,
  height?: number,
): Promise<Block | undefined> {
  const claims = OtsProof.blocks(proof).filter((each) => each.height === (height ?? each.height))
  for (const claim of claims.sort((a, b) => a.height - b.height)) {
    const header = await headers(claim.height)
    if (header?.length !== 80 || !equalBytes(header.subarray(36, 68), claim.merkleRoot)) continue
    const seconds = new DataView(header.buffer, header.byteOffset).getUint32(68, true)
    return { height: claim.height, hash: blockHash(header), time: Envelope.toTime(seconds * 1000) }
  }
  return undefined
}

/** In the byte order that explorers show. */
export function blockHash(header: Uint8Array): string {
  return bytesToHex(sha256(sha256(header)).reverse())
}

export function toOts(proof: OtsProof.Proof, calendars: string[], block?: Block): Ots {
  return {
    status: block ? 'confirmed' : 'pending',
    proof: Base64.encode(OtsProof.serialize(proof)),
    calendars,
    block_height: block?.height ?? null,
    block_hash: block?.hash ?? null,
    upgraded_at: block ? Envelope.toTime(Date.now()) : null,
  }
}
