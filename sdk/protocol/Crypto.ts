import { schnorr, secp256k1 } from '@noble/curves/secp256k1.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { keccak_256 } from '@noble/hashes/sha3.js'

/**
 * The hashes and curve operations that the protocol needs. Every `digest` is 32 bytes and every ECDSA
 * `signature` is the 64 bytes of r and s. Malformed input makes a check fail; it never throws.
 */
export interface Crypto {
  keccak256(data: Uint8Array): Uint8Array
  sha256(data: Uint8Array): Uint8Array
  /** 65 bytes, uncompressed. It throws for a secret key that is out of range. */
  publicKey(secretKey: Uint8Array): Uint8Array
  /** The 65-byte uncompressed public key that made the signature. Accepts a high S. */
  recover(digest: Uint8Array, signature: Uint8Array, recovery: number): Uint8Array | undefined
  /** Deterministic (RFC 6979), with a low S. */
  sign(digest: Uint8Array, secretKey: Uint8Array): { signature: Uint8Array; recovery: number }
  /** Accepts a high S. */
  verify(digest: Uint8Array, signature: Uint8Array, publicKey: Uint8Array): boolean
  signSchnorr(digest: Uint8Array, secretKey: Uint8Array): Uint8Array
  verifySchnorr(digest: Uint8Array, signature: Uint8Array, xOnlyPublicKey: Uint8Array): boolean
}

/** Curve libraries throw on a point or scalar that is out of range, which to a verifier is a plain "no". */
export function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation()
  } catch {
    return undefined
  }
}

/** Runs anywhere, browsers included. Servers use the native back end, which recovers 25 times as fast. */
export const portable: Crypto = {
  keccak256: keccak_256,
  sha256,
  publicKey: (secretKey) => secp256k1.getPublicKey(secretKey, false),
  recover: (digest, signature, recovery) =>
    attempt(() =>
      secp256k1.Signature.fromBytes(signature)
        .addRecoveryBit(recovery)
        .recoverPublicKey(digest)
        .toBytes(false),
    ),
  sign(digest, secretKey) {
    const signed = secp256k1.sign(digest, secretKey, { prehash: false, format: 'recovered' })
    return { signature: signed.subarray(1), recovery: signed[0] ?? 0 }
  },
  verify: (digest, signature, publicKey) =>
    attempt(() => secp256k1.verify(signature, digest, publicKey, { prehash: false, lowS: false })) ?? false,
  signSchnorr: (digest, secretKey) => schnorr.sign(digest, secretKey),
  verifySchnorr: (digest, signature, key) => attempt(() => schnorr.verify(signature, digest, key)) ?? false,
}
