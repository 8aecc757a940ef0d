import fc from 'fast-check'
import * as wasm from 'tiny-secp256k1'
import {
  hashTypedData,
  hexToBytes,
  parseSignature,
  serializeCompactSignature,
  signatureToCompactSignature,
  toHex,
} from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import { describe, expect, test } from 'vitest'
import { loadNativeCrypto } from '../system/native-crypto.ts'
import { portable } from './Crypto.ts'
import * as Voucher from './Voucher.ts'
import * as WasmCurve from './WasmCurve.ts'

const order = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n
const domain = { chainId: 8453, paymentManager: `0x${'ab'.repeat(20)}` } as const
const key = `0x${'07'.repeat(32)}` as const
const account = privateKeyToAccount(key)
const uint256 = fc.bigInt(0n, 2n ** 256n - 1n)
const native = await loadNativeCrypto()

describe.each([
  ['portable', portable],
  ['native', native],
  ['wasm', { ...native, ...WasmCurve.from(wasm) }],
])('with the %s back end', (_name, crypto) => {
  const vouchers = Voucher.scheme(domain, crypto)
  const signed = vouchers.sign({ sessionId: 1n, cumulativeAmount: 5n }, hexToBytes(key))

  test("hashes, signs and recovers as a wallet's EIP-712 does", async () => {
    const property = fc.asyncProperty(uint256, uint256, async (sessionId, cumulativeAmount) => {
      const voucher = { sessionId, cumulativeAmount }
      const typed = Voucher.typedData(domain, voucher)
      const signature = await account.signTypedData(typed)
      expect(toHex(vouchers.digest(voucher))).toBe(hashTypedData(typed))
      expect(vouchers.sign(voucher, hexToBytes(key)).signature).toBe(signature)
      expect(vouchers.recover({ ...voucher, signature })).toBe(account.address.toLowerCase())
    })
    await fc.assert(property, { seed: 3, numRuns: 25 })
  })

  test('recovers none of the forms that the contract refuses', () => {
    const { r, s, yParity } = parseSignature(signed.signature)
    const forms = [
      `${r}${toHex(order - BigInt(s), { size: 32 }).slice(2)}${yParity ? '1b' : '1c'}`,
      `${r}${s.slice(2)}0${yParity}`,
      serializeCompactSignature(signatureToCompactSignature({ r, s, yParity })),
      `${signed.signature}00`,
      `0x${'00'.repeat(64)}1b`,
      `0x${'ff'.repeat(32)}${s.slice(2)}1b`,
      signed.signature.slice(2),
      signed.signature.toUpperCase(),
    ]
    for (const signature of forms) expect(vouchers.recover({ ...signed, signature })).toBeUndefined()
  })

  test('refuses a number that does not fit, instead of signing its low bits', () => {
    expect(() => vouchers.digest({ sessionId: 2n ** 256n + 1n, cumulativeAmount: 5n })).toThrow(RangeError)
    expect(() => vouchers.digest({ sessionId: 1n, cumulativeAmount: -1n })).toThrow(RangeError)
  })
})
