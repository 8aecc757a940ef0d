import { sha256 } from '@noble/hashes/sha2.js'
import { concatBytes, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import type { Crypto } from './Crypto.ts'

/**
 * The digests that a Bitcoin key signs for a message. BIP-322's two virtual transactions differ from one
 * message to the next in a single hash each, so they are laid out once per address and then patched.
 */
export type Digest = (crypto: Crypto, message: Uint8Array) => Uint8Array

const zeros = (length: number): Uint8Array => new Uint8Array(length)

function tag(name: string): Uint8Array {
  const hash = sha256(utf8ToBytes(name))
  return concatBytes(hash, hash)
}

const messageTag = tag('BIP0322-signed-message')
const sighashTag = tag('TapSighash')

/** `to_sign` has one input, of sequence 0, and one output: no sats, to OP_RETURN. */
const sequences = sha256(zeros(4))
const outputs = sha256(hexToBytes('0000000000000000016a'))

function twice(crypto: Crypto, data: Uint8Array): Uint8Array {
  return crypto.sha256(crypto.sha256(data))
}

function withLength(script: Uint8Array): Uint8Array {
  return concatBytes(Uint8Array.of(script.length), script)
}

/** The outpoint that `to_sign` spends: the id of `to_spend`, and index 0. The result is reused. */
function outpointOf(script: Uint8Array): Digest {
  const head = concatBytes(hexToBytes('0000000001'), zeros(32), hexToBytes('ffffffff220020'))
  const toSpend = concatBytes(head, zeros(32 + 4), Uint8Array.of(1), zeros(8), withLength(script), zeros(4))
  const outpoint = zeros(36)
  let tagged = zeros(0)
  return (crypto, message) => {
    if (tagged.length !== 64 + message.length) tagged = concatBytes(messageTag, message)
    tagged.set(message, 64)
    toSpend.set(crypto.sha256(tagged), head.length)
    outpoint.set(twice(crypto, toSpend))
    return outpoint
  }
}

/** BIP-143 with SIGHASH_ALL, for an output that the key with this HASH160 spends. */
export function segwit(script: Uint8Array, keyHash: Uint8Array): Digest {
  const outpointFor = outpointOf(script)
  const scriptCode = concatBytes(hexToBytes('1976a914'), keyHash, hexToBytes('88ac'))
  const preimage = concatBytes(
    zeros(4 + 32),
    sha256(sequences),
    zeros(36),
    scriptCode,
    zeros(8 + 4),
    sha256(outputs),
    hexToBytes('0000000001000000'),
  )
  return (crypto, message) => {
    const outpoint = outpointFor(crypto, message)
    preimage.set(twice(crypto, outpoint), 4)
    preimage.set(outpoint, 68)
    return twice(crypto, preimage)
  }
}

/** BIP-341 on the key path, with SIGHASH_DEFAULT (0) or SIGHASH_ALL (1). */
export function taproot(script: Uint8Array, hashType: 0 | 1): Digest {
  const outpointFor = outpointOf(script)
  const head = concatBytes(sighashTag, Uint8Array.of(0, hashType), zeros(8))
  const spent = concatBytes(sha256(zeros(8)), sha256(withLength(script)))
  const preimage = concatBytes(head, zeros(32), spent, sequences, outputs, zeros(1 + 4))
  return (crypto, message) => {
    preimage.set(crypto.sha256(outpointFor(crypto, message)), head.length)
    return crypto.sha256(preimage)
  }
}

const legacyMagic = utf8ToBytes('\x18Bitcoin Signed Message:\n')

/** BIP-137, for messages under 64 kB. */
export const legacy: Digest = (crypto, message) => {
  const { length } = message
  const size = length < 0xfd ? Uint8Array.of(length) : Uint8Array.of(0xfd, length & 0xff, length >> 8)
  return twice(crypto, concatBytes(legacyMagic, size, message))
}
