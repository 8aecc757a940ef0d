import { secp256k1 } from '@noble/curves/secp256k1.js'
import { hexToBytes } from '@noble/hashes/utils.js'
import { WIF } from '@scure/btc-signer/payment.js'
import * as z from 'zod'
import * as Bip322 from './Bip322.ts'
import * as BitcoinAddress from './BitcoinAddress.ts'
import { attempt, type Crypto } from './Crypto.ts'

const file = z.object({ v: z.literal(1), type: z.enum(BitcoinAddress.types), wif: z.string() })

/** The text of a new key file. P2WPKH is the quickest type to verify. */
export function generate(crypto: Crypto): string {
  const type = 'p2wpkh'
  const secretKey = secp256k1.utils.randomSecretKey()
  const { address } = Bip322.signer(crypto, secretKey, type)
  return `${JSON.stringify({ v: 1, type, address, wif: WIF().encode(secretKey) }, null, 2)}\n`
}

/**
 * Reads a key file, or a bare key as WIF or hex. A bare key does not say which of its four addresses is
 * meant: it is the one among `expected`, or else P2WPKH. No error repeats any of the text.
 */
export function parse(crypto: Crypto, text: string, expected: readonly string[] = []): Bip322.Signer {
  const json: unknown = attempt(() => JSON.parse(text.trim()))
  const version = z.object({ v: z.int().min(2) }).safeParse(json).data?.v
  if (version) throw new InvalidKeyError(`it is of format ${version}, and this Farebox reads 1`)
  const saved = file.safeParse(json).data
  const bare = (saved?.wif ?? text).trim().replace(/^(?:0x|p2wpkh:|p2pkh:|p2wpkh-p2sh:)/, '')
  const secretKey = attempt(() => (/^[0-9a-f]{64}$/i.test(bare) ? hexToBytes(bare) : WIF().decode(bare)))
  if (!secretKey || !secp256k1.utils.isValidSecretKey(secretKey)) {
    throw new InvalidKeyError('expected a file from "farebox key", a mainnet WIF key or 64 hex digits')
  }
  const wanted = expected.map((address) => BitcoinAddress.decode(address)?.type)
  const type = wanted.find(
    (each, index) => each && Bip322.signer(crypto, secretKey, each).address === expected[index],
  )
  return Bip322.signer(crypto, secretKey, type ?? saved?.type)
}

export class InvalidKeyError extends Error {
  override readonly name = 'BitcoinKey.InvalidKeyError'

  constructor(cause: string) {
    super(`That is not a Bitcoin key: ${cause}.`)
  }
}
