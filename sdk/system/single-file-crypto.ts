import * as wasm from 'tiny-secp256k1'
import { type Crypto, portable } from '../protocol/Crypto.ts'
import * as WasmCurve from '../protocol/WasmCurve.ts'
import { sha256 } from './sha256.ts'

/** Takes the place of the native back end in the single-file build, which can hold WebAssembly but no addon. */
export async function loadNativeCrypto(): Promise<Crypto> {
  return { ...portable, ...WasmCurve.from(wasm), sha256 }
}
