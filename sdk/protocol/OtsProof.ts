import { equalBytes } from '@noble/curves/utils.js'
import { ripemd160, sha1 } from '@noble/hashes/legacy.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { keccak_256 } from '@noble/hashes/sha3.js'
import { bytesToHex, concatBytes, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import { Refusal } from './Refusal.ts'

/** An OpenTimestamps tree: operations that lead from a message to what notaries have attested. */
export interface Proof {
  message: Uint8Array
  attestations: { tag: string; payload: Uint8Array }[]
  steps: Step[]
}

export interface Step {
  operation: number
  argument?: Uint8Array
  next: Proof
}

const operations = { sha256: 0x08, append: 0xf0, prepend: 0xf1 } as const

const unary = new Map<number, (message: Uint8Array) => Uint8Array>([
  [0x02, sha1],
  [0x03, ripemd160],
  [operations.sha256, sha256],
  [0x67, keccak_256],
  [0xf2, (message) => message.toReversed()],
  [0xf3, (message) => utf8ToBytes(bytesToHex(message))],
])

const tags = { bitcoin: '0588960d73d71901', pending: '83dfe30d2ef90c8e' }
const fileMagic = concatBytes(utf8ToBytes('\0OpenTimestamps\0\0Proof\0'), hexToBytes('bf89e2e884e89294'))
const fork = 0xff
const attestation = 0x00
// The limits of the reference implementation.
const longestMessage = 4096
const deepest = 256

class Reader {
  private at = 0

  constructor(private readonly data: Uint8Array) {}

  get done(): boolean {
    return this.at === this.data.length
  }

  bytes(length: number): Uint8Array {
    if (this.at + length > this.data.length) throw unreadable('it ends early')
    this.at += length
    return this.data.subarray(this.at - length, this.at)
  }

  byte(): number {
    return this.bytes(1)[0] ?? 0
  }

  number(): number {
    for (let value = 0, scale = 1; scale < 2 ** 42; scale *= 128) {
      const byte = this.byte()
      value += (byte & 0x7f) * scale
      if (byte < 0x80) return value
    }
    throw unreadable('a number is too large')
  }

  sized(): Uint8Array {
    return this.bytes(this.number())
  }
}

function unreadable(cause: string): Refusal {
  return new Refusal('E_MALFORMED', `The OpenTimestamps proof cannot be read: ${cause}.`)
}

/** Reads a bare tree that starts from `digest`, or a detached `.ots` file of that SHA-256 digest. */
export function parse(data: Uint8Array, digest: Uint8Array): Proof {
  const reader = new Reader(data)
  if (equalBytes(data.subarray(0, fileMagic.length), fileMagic)) {
    const header = concatBytes(fileMagic, Uint8Array.of(1, operations.sha256), digest)
    if (!equalBytes(reader.bytes(header.length), header)) throw unreadable('it is of something else')
  }
  const proof = read(reader, digest, 0)
  if (!reader.done) throw unreadable('bytes follow its end')
  // Their payloads are read now, so that they cannot throw later.
  blocks(proof)
  pending(proof)
  return proof
}

function read(reader: Reader, message: Uint8Array, depth: number): Proof {
  if (depth > deepest || message.length > longestMessage) throw unreadable('it is too large')
  const proof: Proof = { message, attestations: [], steps: [] }
  for (let more = true; more; ) {
    const first = reader.byte()
    more = first === fork
    const operation = more ? reader.byte() : first
    if (operation === attestation) {
      proof.attestations.push({ tag: bytesToHex(reader.bytes(8)), payload: reader.sized() })
      continue
    }
    const argument =
      operation === operations.append || operation === operations.prepend ? reader.sized() : undefined
    proof.steps.push({
      operation,
      argument,
      next: read(reader, apply(operation, message, argument), depth + 1),
    })
  }
  return proof
}

function apply(operation: number, message: Uint8Array, argument: Uint8Array | undefined): Uint8Array {
  if (argument)
    return operation === operations.append ? concatBytes(message, argument) : concatBytes(argument, message)
  const result = unary.get(operation)?.(message)
  if (!result) throw unreadable(`operation ${operation} is unknown`)
  return result
}

/** The bare tree. */
export function serialize({ attestations, steps }: Proof): Uint8Array {
  const branches = [
    ...attestations.map(({ tag, payload }) => [Uint8Array.of(attestation), hexToBytes(tag), sized(payload)]),
    ...steps.map(({ operation, argument, next }) => [
      Uint8Array.of(operation),
      ...(argument ? [sized(argument)] : []),
      serialize(next),
    ]),
  ]
  return concatBytes(
    ...branches.flatMap((parts, index) =>
      index < branches.length - 1 ? [Uint8Array.of(fork), ...parts] : parts,
    ),
  )
}

function sized(data: Uint8Array): Uint8Array {
  const length: number[] = []
  let rest = data.length
  for (; rest >= 0x80; rest >>= 7) length.push((rest & 0x7f) | 0x80)
  return concatBytes(Uint8Array.of(...length, rest), data)
}

function nodes(proof: Proof): Proof[] {
  const all = [proof]
  for (const node of all) all.push(...node.steps.map(({ next }) => next))
  return all
}

function attested(proof: Proof, wanted: string): { node: Proof; payload: Reader }[] {
  return nodes(proof).flatMap((node) =>
    node.attestations
      .filter(({ tag }) => tag === wanted)
      .map(({ payload }) => ({ node, payload: new Reader(payload) })),
  )
}

/** The blocks that the proof says commit to it, with the Merkle root that each must have. */
export function blocks(proof: Proof): { height: number; merkleRoot: Uint8Array }[] {
  return attested(proof, tags.bitcoin).map(({ node, payload }) => ({
    height: payload.number(),
    merkleRoot: node.message,
  }))
}

/** The calendars that have promised a block, each with the node that its answer continues. */
export function pending(proof: Proof): { calendar: string; node: Proof }[] {
  const text = new TextDecoder()
  return attested(proof, tags.pending).map(({ node, payload }) => ({
    calendar: text.decode(payload.sized()),
    node,
  }))
}

/** Joins messages in a Merkle tree, so that one submission covers all. Each leaf then leads to the root. */
export function join(leaves: readonly Proof[]): Proof {
  const [only] = leaves
  if (only && leaves.length === 1) return only
  const half = Math.ceil(leaves.length / 2)
  const [left, right] = [join(leaves.slice(0, half)), join(leaves.slice(half))]
  const pair = start(concatBytes(left.message, right.message))
  const root = start(sha256(pair.message))
  left.steps.push({ operation: operations.append, argument: right.message, next: pair })
  right.steps.push({ operation: operations.prepend, argument: left.message, next: pair })
  pair.steps.push({ operation: operations.sha256, next: root })
  return root
}

export function start(message: Uint8Array): Proof {
  return { message, attestations: [], steps: [] }
}

/** Adds what a calendar answered for a node's message. */
export function graft(node: Proof, answer: Proof): void {
  node.attestations.push(...answer.attestations)
  node.steps.push(...answer.steps)
}
