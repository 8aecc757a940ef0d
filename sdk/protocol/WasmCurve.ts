import type * as Wasm from 'tiny-secp256k1'
import { attempt, type Crypto } from './Crypto.ts'

/** libsecp256k1 as WebAssembly, which each platform loads in its own way. It is several times as fast as `portable`. */
export function from(wasm: typeof Wasm): Omit<Crypto, 'keccak256' | 'sha256' | 'signSchnorr'> {
  return {
    publicKey: (secretKey) => wasm.pointFromScalar(secretKey, false) as Uint8Array,
    recover: (digest, signature, recovery) =>
      attempt(() => wasm.recover(digest, signature, recovery as Wasm.RecoveryIdType, false)) ?? undefined,
    sign(digest, secretKey) {
      const { signature, recoveryId } = wasm.signRecoverable(digest, secretKey)
      return { signature, recovery: recoveryId }
    },
    verify: (digest, signature, key) => attempt(() => wasm.verify(digest, key, signature, false)) ?? false,
    verifySchnorr: (digest, signature, key) =>
      attempt(() => wasm.verifySchnorr(digest, key, signature)) ?? false,
  }
}
