import type * as Bindings from 'secp256k1'
import { attempt, type Crypto } from '../protocol/Crypto.ts'
import { sha256 } from './sha256.ts'

const challengeTag = sha256(Buffer.from('BIP0340/challenge'))
const [even, odd] = [Buffer.of(2), Buffer.of(3)]

/**
 * BIP-340's check, that s·G − e·P is the point r with an even y, on libsecp256k1's own point operations. The
 * addon does not bind the library's Schnorr module, and the WebAssembly build that does takes three times as
 * long. The library refuses a key off the curve, a scalar out of range and the point at infinity.
 */
export function nativeSchnorr(addon: typeof Bindings): Crypto['verifySchnorr'] {
  return (digest, signature, key) =>
    attempt(() => {
      const [r, s] = [signature.subarray(0, 32), Buffer.from(signature.subarray(32))]
      const e = sha256(Buffer.concat([challengeTag, challengeTag, r, key, digest]))
      // An x-only key stands for the point with an even y, so the one with an odd y is −P.
      const minusEP = addon.publicKeyTweakMul(Buffer.concat([odd, key]), e, false, Buffer.allocUnsafe(65))
      const point = addon.publicKeyTweakAdd(minusEP, s, true, Buffer.allocUnsafe(33))
      return Buffer.concat([even, r]).equals(point)
    }) ?? false
}
