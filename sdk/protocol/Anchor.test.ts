import { createHash } from 'node:crypto'
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { verdict } from '../../test/delegation.ts'
import { editsOf, fuzz } from '../../test/fuzz.ts'
import { describeVectors } from '../../test/vectors.ts'
import * as Anchor from './Anchor.ts'
import * as OtsProof from './OtsProof.ts'

const sha256 = (data: Uint8Array | string) => new Uint8Array(createHash('sha256').update(data).digest())
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex')

it.each([1, 2, 7])('leads each of %i joined messages to one root', (count) => {
  const leaves = Array.from({ length: count }, (_, index) => OtsProof.start(sha256(`${index}`)))
  const root = OtsProof.join(leaves)
  root.attestations.push({ tag: '0588960d73d71901', payload: Uint8Array.of(0x80, 1) })
  for (const leaf of leaves) {
    const read = OtsProof.parse(OtsProof.serialize(leaf), leaf.message)
    expect(OtsProof.blocks(read)).toEqual([{ height: 128, merkleRoot: root.message }])
  }
})

it('refuses proofs that are too deep or grow too long, with our error', () => {
  const read = (bytes: Uint8Array) => verdict(() => OtsProof.parse(bytes, sha256('')))
  expect(read(new Uint8Array(100_000).fill(0x08))).toBe('E_MALFORMED')
  expect(read(new Uint8Array(200).fill(0xf3))).toBe('E_MALFORMED')
})

const [leaf, other] = ['', 'other'].map((text) => OtsProof.start(sha256(text)))
OtsProof.join([leaf, other]).attestations.push(
  { tag: '0588960d73d71901', payload: Uint8Array.of(0x80, 1) },
  { tag: '83dfe30d2ef90c8e', payload: Uint8Array.of(1, 97) },
)
const byte = fc.oneof(fc.constantFrom(0, 1, 2, 3, 8, 0x67, 0xf0, 0xf1, 0xf2, 0xf3, 0xff), fc.nat(255))

fuzz(
  'an OpenTimestamps proof is refused with our error, or can be written and read again',
  fc.property(
    fc.oneof(fc.array(byte, { maxLength: 40 }), editsOf([...OtsProof.serialize(leaf)], byte)),
    (bytes) => {
      const code = verdict(() => OtsProof.parse(Uint8Array.from(bytes), leaf.message))
      if (code !== 'accepted') return void expect(code).toBe('E_MALFORMED')
      const proof = OtsProof.parse(Uint8Array.from(bytes), leaf.message)
      expect(OtsProof.parse(OtsProof.serialize(proof), leaf.message)).toEqual(proof)
    },
  ),
  { seed: 1, numRuns: 1000 },
)

describeVectors('real OpenTimestamps proofs', 'ots', (vectors) => {
  const blocks = vectors.json('blocks.json')
  const [known] = blocks
  const headers: Anchor.Headers = async (height) =>
    height === known.height ? Buffer.from(known.header, 'hex') : undefined
  const digestOf = (name: string) => sha256(vectors.bytes(name.replace('.ots', '')))
  const read = (name: string) => OtsProof.parse(vectors.bytes(name), digestOf(name))
  const envelope = (name: string, change = {}) => ({
    id: hex(digestOf(name)),
    ots: {
      status: 'confirmed',
      proof: vectors.bytes(name).toString('base64'),
      block_height: known.height,
      block_hash: known.block_hash,
      ...change,
    },
  })

  it.each(vectors.names().filter((name) => name.endsWith('.ots')))('writes %s back byte for byte', (name) => {
    expect(hex(OtsProof.serialize(read(name)))).toBe(hex(vectors.bytes(name).subarray(65)))
  })

  it.each<{ proof: string; height: number; merkle_root: string }>(blocks)(
    'follows $proof to block $height',
    (block) => {
      const found = OtsProof.blocks(read(block.proof)).map(({ height, merkleRoot }) => [
        height,
        hex(merkleRoot.toReversed()),
      ])
      expect(found).toEqual([[block.height, block.merkle_root]])
    },
  )

  it('finds the calendars of pending proofs, and passes over unknown notaries', () => {
    const counts = ['incomplete', 'two-calendars', 'known-and-unknown-notary'].map(
      (name) => OtsProof.pending(read(`${name}.txt.ots`)).length,
    )
    expect(counts).toEqual([1, 2, 1])
  })

  it('confirms a detached or a bare proof against the real header', async () => {
    const confirmed = { status: 'confirmed', height: 358391, blockTime: '2015-05-28T15:41:18Z' }
    expect(await Anchor.check(envelope(known.proof), headers)).toEqual(confirmed)
    const bare = Buffer.from(OtsProof.serialize(read(known.proof))).toString('base64')
    expect(await Anchor.check(envelope(known.proof, { proof: bare }), headers)).toEqual(confirmed)
  })

  it('calls anything less only claimed', async () => {
    const doubtful = [
      Anchor.check(envelope(known.proof)),
      Anchor.check(envelope('bad-stamp.txt.ots'), headers),
      Anchor.check(envelope('incomplete.txt.ots'), headers),
      Anchor.check(envelope(known.proof, { block_height: 358390 }), headers),
      Anchor.check(envelope(known.proof, { block_hash: '0'.repeat(64) }), headers),
      Anchor.check({ ...envelope(known.proof), id: 'a'.repeat(64) }, headers),
    ]
    for (const anchor of await Promise.all(doubtful)) expect(anchor).toEqual({ status: 'claimed' })
  })
})
