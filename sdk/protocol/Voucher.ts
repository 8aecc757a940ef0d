import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import { type Address, domainSeparator, type Hex, keccak256, stringToBytes } from 'viem'
import type { Crypto } from './Crypto.ts'
import type { Deployment } from './Deployment.ts'

/** A running total that a payer owes on one session. Each voucher replaces the one before. */
export interface Voucher {
  sessionId: bigint
  cumulativeAmount: bigint
}

export interface Signed extends Voucher {
  signature: Hex
}

/** The contract that redeems a voucher. */
export interface Domain {
  chainId: number
  paymentManager: Address
}

const types = {
  PaymentVoucher: [
    { name: 'sessionId', type: 'uint256' },
    { name: 'cumulativeAmount', type: 'uint256' },
  ],
} as const

const typeHash = keccak256(
  stringToBytes('PaymentVoucher(uint256 sessionId,uint256 cumulativeAmount)'),
  'bytes',
)

/** Half of secp256k1's order, as hex. The contract refuses a larger S. */
const highestS = '7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0'

export function domainOf({ chainId, contracts }: Deployment): Domain {
  return { chainId, paymentManager: contracts.paymentManager }
}

export function eip712Domain({ chainId, paymentManager }: Domain) {
  return { name: 'AIOUMPayments', version: '1', chainId, verifyingContract: paymentManager } as const
}

/** The voucher as a wallet's `signTypedData` takes it. */
export function typedData(domain: Domain, { sessionId, cumulativeAmount }: Voucher) {
  return {
    domain: eip712Domain(domain),
    types,
    primaryType: 'PaymentVoucher',
    message: { sessionId, cumulativeAmount },
  } as const
}

/** A request that the node close a session now, signed by its client or by that account's owner. */
export function closeRequest(domain: Domain, sessionId: bigint) {
  return {
    domain: eip712Domain(domain),
    types: { CloseSession: [{ name: 'sessionId', type: 'uint256' }] },
    primaryType: 'CloseSession',
    message: { sessionId },
  } as const
}

export interface Scheme {
  digest(voucher: Voucher): Uint8Array
  sign(voucher: Voucher, secretKey: Uint8Array): Signed
  /**
   * The signer, in lowercase, of a signature in the one form that the contract recovers: 65 bytes, a low S,
   * and a v of 27 or 28. Curve libraries accept more, and one such voucher would void its whole session.
   */
  recover(voucher: Signed): Address | undefined
}

/**
 * Hashing, signing and recovery for one contract, with the domain hashed once.
 *
 * @example
 * const vouchers = Voucher.scheme(Voucher.domainOf(deployment), Crypto.portable)
 * vouchers.recover(vouchers.sign({ sessionId: 1n, cumulativeAmount: 2000n }, secretKey))
 */
export function scheme(domain: Domain, crypto: Crypto): Scheme {
  const struct = new Uint8Array(96)
  const words = new DataView(struct.buffer)
  struct.set(typeHash)
  const envelope = new Uint8Array(66)
  envelope.set(hexToBytes(`1901${domainSeparator({ domain: eip712Domain(domain) }).slice(2)}`))

  function digest({ sessionId, cumulativeAmount }: Voucher): Uint8Array {
    writeUint256(words, 32, sessionId)
    writeUint256(words, 64, cumulativeAmount)
    envelope.set(crypto.keccak256(struct), 34)
    return crypto.keccak256(envelope)
  }

  return {
    digest,
    sign(voucher, secretKey) {
      const { signature, recovery } = crypto.sign(digest(voucher), secretKey)
      const { sessionId, cumulativeAmount } = voucher
      return { sessionId, cumulativeAmount, signature: `0x${bytesToHex(signature)}${recovery ? '1c' : '1b'}` }
    },
    recover(voucher) {
      if (!/^0x[0-9a-fA-F]{128}1[bcBC]$/.test(voucher.signature)) return undefined
      if (voucher.signature.slice(66, 130).toLowerCase() > highestS) return undefined
      const bytes = hexToBytes(voucher.signature.slice(2))
      const key = crypto.recover(digest(voucher), bytes.subarray(0, 64), bytes[64] === 28 ? 1 : 0)
      return key && `0x${bytesToHex(crypto.keccak256(key.subarray(1)).subarray(12))}`
    },
  }
}

function writeUint256(view: DataView, offset: number, value: bigint): void {
  if (value < 0n || value >> 256n) throw new RangeError(`${value} is not a uint256`)
  view.setBigUint64(offset, value >> 192n)
  view.setBigUint64(offset + 8, value >> 128n)
  view.setBigUint64(offset + 16, value >> 64n)
  view.setBigUint64(offset + 24, value)
}
