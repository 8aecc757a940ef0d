import { secp256k1 } from '@noble/curves/secp256k1.js'
import { Address, OutScript, p2pkh, p2sh, p2tr, p2wpkh } from '@scure/btc-signer/payment.js'
import { attempt } from './Crypto.ts'
import { quote, Refusal } from './Refusal.ts'

export const types = ['p2wpkh', 'p2tr', 'p2sh-p2wpkh', 'p2pkh'] as const

export type Type = (typeof types)[number]

export interface BitcoinAddress {
  type: Type
  /** The output script that pays it. */
  script: Uint8Array
}

const typeOfOutput: Partial<Record<string, Type>> = {
  wpkh: 'p2wpkh',
  tr: 'p2tr',
  sh: 'p2sh-p2wpkh',
  pkh: 'p2pkh',
}

/** A mainnet address of a type that OC Agent allows, in its one spelling. */
export function decode(address: string): BitcoinAddress | undefined {
  if (/^BC1/.test(address)) return undefined
  const output = attempt(() => Address().decode(address))
  const type = output && typeOfOutput[output.type]
  return type && { type, script: OutScript.encode(output) }
}

/** Reads an address as people paste it: padded, in a `bitcoin:` link, or in a QR code's capitals. */
export function parse(text: string): string {
  const bare = text.trim().replace(/^bitcoin:([^?]*).*$/i, '$1')
  const address = /^BC1[A-Z0-9]+$/.test(bare) ? bare.toLowerCase() : bare
  if (decode(address)) return address
  const cause = /^(?:tb1|bcrt1|[mn2])/.test(address)
    ? 'it is for a test network'
    : /^bc1q\w{58}$/.test(address)
      ? 'multisig (P2WSH) addresses cannot sign'
      : 'check it for a typing mistake'
  throw new Refusal('E_MALFORMED', `${quote(text)} is not a usable mainnet Bitcoin address: ${cause}.`)
}

/** The address of a public key. Taproot takes the BIP-86 tweak; only P2PKH may keep a key uncompressed. */
export function fromPublicKey(publicKey: Uint8Array, type: Type): string {
  if (type === 'p2pkh') return p2pkh(publicKey).address
  const key = compress(publicKey)
  if (type === 'p2tr') return p2tr(key.subarray(1)).address
  return (type === 'p2wpkh' ? p2wpkh(key) : p2sh(p2wpkh(key))).address
}

export function compress(publicKey: Uint8Array): Uint8Array {
  return secp256k1.Point.fromBytes(publicKey).toBytes(true)
}
