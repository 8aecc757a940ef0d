import { createRequire } from 'node:module'
import { createKeccak } from 'hash-wasm'
import type * as Bindings from 'secp256k1'
import type * as Wasm from 'tiny-secp256k1'
import { attempt, type Crypto } from '../protocol/Crypto.ts'
import * as WasmCurve from '../protocol/WasmCurve.ts'
import { nativeSchnorr } from './native-schnorr.ts'
import { sha256 } from './sha256.ts'

const require = createRequire(import.meta.url)

type Ecdsa = Pick<Crypto, 'publicKey' | 'recover' | 'sign' | 'verify'>

export interface NativeCrypto extends Crypto {
  /** `wasm` on a platform that libsecp256k1 has no prebuilt addon for; it recovers a fifth as fast. */
  ecdsa: 'native' | 'wasm'
}

let loading: Promise<NativeCrypto> | undefined

/** libsecp256k1 and fast hashes, loaded once. */
export function loadNativeCrypto(): Promise<NativeCrypto> {
  loading ??= load()
  return loading
}

async function load(): Promise<NativeCrypto> {
  const keccak = await createKeccak(256)
  // The package's main entry would fall back to slow JavaScript without saying so.
  const addon = attempt((): typeof Bindings => require('secp256k1/bindings'))
  let module: typeof Wasm | undefined
  const wasm = (): typeof Wasm => {
    module ??= require('tiny-secp256k1') as typeof Wasm
    return module
  }
  return {
    ecdsa: addon ? 'native' : 'wasm',
    keccak256: (data) => keccak.init().update(data).digest('binary'),
    sha256,
    ...(addon ? { ...nativeEcdsa(addon), verifySchnorr: nativeSchnorr(addon) } : WasmCurve.from(wasm())),
    signSchnorr: (digest, secretKey) =>
      wasm().signSchnorr(digest, secretKey, crypto.getRandomValues(new Uint8Array(32))),
  }
}

function nativeEcdsa(addon: typeof Bindings): Ecdsa {
  return {
    publicKey: (secretKey) => addon.publicKeyCreate(secretKey, false),
    // A small typed array lives on V8's heap and must be moved off it for an addon; a pooled Buffer need not.
    recover: (digest, signature, recovery) =>
      attempt(() =>
        addon.ecdsaRecover(
          Buffer.from(signature),
          recovery,
          Buffer.from(digest),
          false,
          Buffer.allocUnsafe(65),
        ),
      ),
    sign(digest, secretKey) {
      const { signature, recid } = addon.ecdsaSign(Buffer.from(digest), secretKey, {}, Buffer.allocUnsafe(64))
      return { signature, recovery: recid }
    },
    verify: (digest, signature, key) =>
      attempt(() =>
        addon.ecdsaVerify(
          addon.signatureNormalize(Buffer.from(signature)),
          Buffer.from(digest),
          Buffer.from(key),
        ),
      ) ?? false,
  }
}
