import { secp256k1 } from '@noble/curves/secp256k1.js'
import { equalBytes } from '@noble/curves/utils.js'
import { concatBytes, hexToBytes } from '@noble/hashes/utils.js'
import { hash160, taprootTweakPrivKey } from '@scure/btc-signer/utils.js'
import { LRUCache } from 'lru-cache'
import * as Base64 from './Base64.ts'
import * as Bip322Digest from './Bip322Digest.ts'
import * as BitcoinAddress from './BitcoinAddress.ts'
import { attempt, type Crypto } from './Crypto.ts'
import { Refusal } from './Refusal.ts'

/** A key at hand. A wallet is not one: take its signature through `normalize`. */
export interface Signer {
  address: string
  /** Base64, with no `smp` prefix, which older verifiers refuse. */
  sign(message: string): string
}

/** What is worked out once for an address. */
interface Known extends BitcoinAddress.BitcoinAddress {
  /** By hash type. */
  taproot?: readonly [Bip322Digest.Digest, Bip322Digest.Digest]
  /** The key that was seen to match the address. Uncompressed, it spares each check a square root. */
  segwit?: { publicKey: Uint8Array; uncompressed: Uint8Array; digest: Bip322Digest.Digest }
  legacyKey?: Uint8Array
}

const known = new LRUCache<string, Known>({ max: 10_000 })
const utf8 = new TextEncoder()

/**
 * Checks a BIP-322 simple signature, or a legacy BIP-137 one, by a mainnet P2WPKH, P2TR, P2SH-P2WPKH or
 * P2PKH address. It never throws.
 */
export function verify(crypto: Crypto, address: string, message: string, signature: string): boolean {
  let owner: Known | undefined = known.get(address)
  if (!owner) {
    owner = BitcoinAddress.decode(address)
    known.set(address, owner)
  }
  const bytes = Base64.decode(signature.startsWith('smp') ? signature.slice(3) : signature)
  if (!owner || !bytes) return false
  const text = utf8.encode(message)
  if (bytes.length === 65) return verifyLegacy(crypto, address, owner, text, bytes)
  if (owner.type === 'p2tr') return verifyTaproot(crypto, owner, text, bytes)
  return owner.type !== 'p2pkh' && verifySegwit(crypto, address, owner, text, bytes)
}

/** Wallets disagree about the header's address-type bits, so only its recovery id is read. */
function verifyLegacy(
  crypto: Crypto,
  address: string,
  owner: Known,
  message: Uint8Array,
  bytes: Uint8Array,
): boolean {
  const header = bytes[0] ?? 0
  if (header < 27 || header > 42) return false
  const key = crypto.recover(Bip322Digest.legacy(crypto, message), bytes.subarray(1), (header - 27) & 3)
  if (!key) return false
  if (owner.legacyKey && equalBytes(key, owner.legacyKey)) return true
  const forms = [BitcoinAddress.compress(key), key]
  if (!forms.some((form) => BitcoinAddress.fromPublicKey(form, owner.type) === address)) return false
  owner.legacyKey = Uint8Array.from(key)
  return true
}

function verifyTaproot(crypto: Crypto, owner: Known, message: Uint8Array, witness: Uint8Array): boolean {
  if (witness[0] !== 1 || witness[1] !== witness.length - 2) return false
  const hashType = witness.length === 66 ? 0 : witness.length === 67 && witness[66] === 1 ? 1 : undefined
  if (hashType === undefined) return false
  owner.taproot ??= [Bip322Digest.taproot(owner.script, 0), Bip322Digest.taproot(owner.script, 1)]
  const digest = owner.taproot[hashType](crypto, message)
  return crypto.verifySchnorr(digest, witness.subarray(2, 66), owner.script.subarray(2))
}

/** The witness is two items: a DER signature that ends in SIGHASH_ALL, and a compressed key. */
function verifySegwit(
  crypto: Crypto,
  address: string,
  owner: Known,
  message: Uint8Array,
  witness: Uint8Array,
): boolean {
  const end = 2 + (witness[1] ?? 0)
  if (witness[0] !== 2 || witness[end - 1] !== 1 || witness[end] !== 33 || witness.length !== end + 34)
    return false
  const publicKey = witness.subarray(end + 1)
  if (!owner.segwit) {
    if (attempt(() => BitcoinAddress.fromPublicKey(publicKey, owner.type)) !== address) return false
    const uncompressed = secp256k1.Point.fromBytes(publicKey).toBytes(false)
    owner.segwit = { publicKey, uncompressed, digest: Bip322Digest.segwit(owner.script, hash160(publicKey)) }
  }
  const signature = fromDer(witness.subarray(2, end - 1))
  if (!signature || !equalBytes(publicKey, owner.segwit.publicKey)) return false
  return crypto.verify(owner.segwit.digest(crypto, message), signature, owner.segwit.uncompressed)
}

/** Strict DER (BIP-66) to r and s, without the detour through bigint that a curve library takes. */
function fromDer(der: Uint8Array): Uint8Array | undefined {
  if (der[0] !== 0x30 || der[1] !== der.length - 2) return undefined
  const compact = new Uint8Array(64)
  let at = 2
  for (const end of [32, 64]) {
    const next = at + 2 + (der[at + 1] ?? 0)
    const [first = 0x80, second = 0] = der.subarray(at + 2, Math.min(next, at + 4))
    const start = at + (first === 0 ? 3 : 2)
    if (der[at] !== 2 || first >= 0x80 || (first === 0 && second < 0x80) || next - start > 32)
      return undefined
    compact.set(der.subarray(start, next), end - (next - start))
    at = next
  }
  return at === der.length ? compact : undefined
}

/**
 * @example
 * const agent = Bip322.signer(Crypto.portable, secretKey)
 * Bip322.verify(Crypto.portable, agent.address, 'hello', agent.sign('hello')) // true
 */
export function signer(crypto: Crypto, secretKey: Uint8Array, type: BitcoinAddress.Type = 'p2wpkh'): Signer {
  const publicKey = BitcoinAddress.compress(crypto.publicKey(secretKey))
  const address = BitcoinAddress.fromPublicKey(publicKey, type)
  const { script } = BitcoinAddress.decode(address) as BitcoinAddress.BitcoinAddress
  const from = (digest: Bip322Digest.Digest, sign: (digest: Uint8Array) => Uint8Array[]): Signer => ({
    address,
    sign: (message) => Base64.encode(concatBytes(...sign(digest(crypto, utf8.encode(message))))),
  })
  if (type === 'p2pkh') {
    return from(Bip322Digest.legacy, (digest) => {
      const { signature, recovery } = crypto.sign(digest, secretKey)
      return [Uint8Array.of(31 + recovery), signature]
    })
  }
  if (type === 'p2tr') {
    const tweaked = taprootTweakPrivKey(secretKey)
    return from(Bip322Digest.taproot(script, 0), (digest) => [
      Uint8Array.of(1, 64),
      crypto.signSchnorr(digest, tweaked),
    ])
  }
  return from(Bip322Digest.segwit(script, hash160(publicKey)), (digest) => {
    const der = secp256k1.Signature.fromBytes(crypto.sign(digest, secretKey).signature).toBytes('der')
    return [Uint8Array.of(2, der.length + 1), der, Uint8Array.of(1, 33), publicKey]
  })
}

const armor = /-----BEGIN (?:BITCOIN )?SIGNATURE-----(.*?)-----END/s

/**
 * A signature as a wallet gave it or a person pasted it (bytes, hex, URL-safe or unpadded base64, an `smp`
 * prefix, quotes, line breaks, or a whole armored message), as the plain base64 that envelopes carry.
 */
export function normalize(pasted: string | Uint8Array): string {
  if (typeof pasted !== 'string') return Base64.encode(pasted)
  const block = armor
    .exec(pasted)?.[1]
    ?.replace(/^(?:Version|Address|Comment):.*$|^\s*(?:bc1\w+|[13]\w{25,34})\s*$/gm, '')
  const text = (block ?? pasted).replace(/[\s\p{Cf}"'`“”‘’]/gu, '')
  if (/^(?:ful|pof)/.test(text)) {
    throw new Refusal(
      'E_BAD_SIG',
      'That is a full BIP-322 signature. Have the wallet sign in the simple format.',
    )
  }
  const hex = /^(?:0x)?((?:[0-9a-f]{2})+)$/i.exec(text)?.[1]
  const bytes = hex ? hexToBytes(hex) : Base64.decode(text.replace(/^smp/, ''))
  if (!bytes || bytes.length < 65) {
    throw new Refusal(
      'E_BAD_SIG',
      'That is not a whole signature. Paste the base64 or hex that the wallet shows.',
    )
  }
  return Base64.encode(bytes)
}
