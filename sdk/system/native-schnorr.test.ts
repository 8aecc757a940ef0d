import { createRequire } from 'node:module'
import { schnorr } from '@noble/curves/secp256k1.js'
import { bytesToNumberBE, concatBytes, numberToBytesBE } from '@noble/curves/utils.js'
import fc from 'fast-check'
import * as reference from 'tiny-secp256k1'
import { expect, it } from 'vitest'
import { attempt, portable } from '../protocol/Crypto.ts'
import { nativeSchnorr } from './native-schnorr.ts'

const verify = nativeSchnorr(createRequire(import.meta.url)('secp256k1/bindings'))
const { BASE, Fn, Fp } = schnorr.Point
const word = (value: bigint) => numberToBytesBE(value, 32)

it("agrees with libsecp256k1's own verifier on good signatures and on damaged ones", () => {
  const bytes = fc.uint8Array({ minLength: 32, maxLength: 32 })
  const property = fc.property(
    bytes.map(portable.sha256),
    bytes,
    fc.nat(128 * 8 - 1),
    (secret, digest, bit) => {
      const good = concatBytes(
        digest,
        reference.signSchnorr(digest, secret),
        reference.xOnlyPointFromScalar(secret),
      )
      const damaged = good.map((byte, index) => (index === bit >> 3 ? byte ^ (1 << (bit & 7)) : byte))
      for (const all of [good, damaged]) {
        const [message, signature, key] = [all.slice(0, 32), all.slice(32, 96), all.slice(96)]
        expect(verify(message, signature, key)).toBe(all === good)
        expect(attempt(() => reference.verifySchnorr(message, key, signature)) ?? false).toBe(all === good)
      }
    },
  )
  fc.assert(property, { seed: 340, numRuns: 300 })
})

it('refuses an odd R, the point at infinity, and values out of range', () => {
  const digest = new Uint8Array(32)
  // With a secret key of 1, s = k + e.
  const key = word(BASE.x)
  const signed = (r: Uint8Array, k: bigint) =>
    concatBytes(
      r,
      word(Fn.create(k + bytesToNumberBE(schnorr.utils.taggedHash('BIP0340/challenge', r, key, digest)))),
    )
  const good = signed(key, 1n)
  expect(verify(digest, good, key)).toBe(true)
  const bad = [
    [signed(key, -1n), key],
    [signed(word(0n), 0n), key],
    [signed(word(Fp.ORDER), 1n), key],
    [concatBytes(key, word(Fn.ORDER)), key],
    [good, word(Fp.ORDER + 1n)],
    [good, word(5n)],
    [good.subarray(0, 63), key],
    [concatBytes(good, Uint8Array.of(0)), key],
  ]
  expect(bad.map(([signature, owner]) => verify(digest, signature, owner))).toEqual(bad.map(() => false))
})
