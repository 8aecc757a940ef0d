import { createHash } from 'node:crypto'
import { secp256k1 } from '@noble/curves/secp256k1.js'
import { WIF } from '@scure/btc-signer/payment.js'
import { Signer, Verifier } from 'bip322-js'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { crypto, newKey } from '../../test/delegation.ts'
import { editsOf, fuzz } from '../../test/fuzz.ts'
import { describeVectors } from '../../test/vectors.ts'
import * as Bip322 from './Bip322.ts'
import * as BitcoinAddress from './BitcoinAddress.ts'
import * as BitcoinKey from './BitcoinKey.ts'
import { portable } from './Crypto.ts'

const secretOf = (seed: string) => createHash('sha256').update(seed).digest()
const bytesOf = (signature: string) => Buffer.from(signature, 'base64')

describe.each(BitcoinAddress.types)('a %s address', (type) => {
  it.each([
    ['native', crypto],
    ['portable', portable],
  ])('agrees with bip322-js both ways, on the %s back end', (_name, backEnd) => {
    for (const message of ['', 'a'.repeat(64), 'héllo ₿', 'x'.repeat(300)]) {
      const secret = secretOf(type + message)
      const { address, sign } = Bip322.signer(backEnd, secret, type)
      expect(Verifier.verifySignature(address, message, sign(message))).toBe(true)
      const theirs = Signer.sign(WIF().encode(secret), address, message)
      expect(Bip322.verify(backEnd, address, message, theirs)).toBe(true)
      expect(Bip322.verify(backEnd, address, `${message}.`, theirs)).toBe(false)
    }
  })

  it("refuses another key's signature, before and after it has seen the right key", () => {
    const [key, other] = [newKey(type), newKey(type)]
    expect(Bip322.verify(crypto, key.address, 'm', other.sign('m'))).toBe(false)
    expect(Bip322.verify(crypto, key.address, 'm', key.sign('m'))).toBe(true)
    expect(Bip322.verify(crypto, key.address, 'm', other.sign('m'))).toBe(false)
  })

  it('takes a legacy 65-byte signature, whatever type its header names', () => {
    const secret = secretOf(type)
    const { address } = Bip322.signer(crypto, secret, type)
    const legacy = bytesOf(Bip322.signer(crypto, secret, 'p2pkh').sign('m'))
    const withHeader = (shift: number) =>
      Buffer.from([legacy[0] + shift, ...legacy.subarray(1)]).toString('base64')
    expect([-4, 0, 4, 8, 12].map((shift) => Bip322.verify(crypto, address, 'm', withHeader(shift)))).toEqual([
      true,
      true,
      true,
      true,
      false,
    ])
    expect(Bip322.verify(crypto, newKey(type).address, 'm', withHeader(0))).toBe(false)
  })

  it('refuses a signature with a bit flipped, or with bytes cut or added, and never throws', () => {
    const key = Bip322.signer(crypto, secretOf(type), type)
    const good = bytesOf(key.sign('m'))
    const verify = (bytes: Uint8Array) =>
      Bip322.verify(crypto, key.address, 'm', Buffer.from(bytes).toString('base64'))
    // A legacy header's type bits are ignored.
    for (let at = type === 'p2pkh' ? 1 : 0; at < good.length; at++) {
      expect(verify(good.map((byte, index) => (index === at ? byte ^ (1 << (at % 8)) : byte)))).toBe(false)
      expect(verify(good.subarray(0, at))).toBe(false)
    }
    expect(verify(Buffer.concat([good, Buffer.of(0)]))).toBe(false)
  })
})

const witnesses = (['p2wpkh', 'p2tr', 'p2sh-p2wpkh', 'p2pkh'] as const).map((type) => {
  const { address, sign } = Bip322.signer(crypto, secretOf(type), type)
  const good = [...bytesOf(sign('m'))]
  const sent = fc.oneof(fc.array(fc.nat(255), { maxLength: 120, size: 'max' }), editsOf(good, fc.nat(255)))
  return fc.record({ address: fc.constant(address), good: fc.constant(good), sent })
})

fuzz(
  'no BIP-322 witness but the signed one passes, and none throws',
  fc.property(fc.oneof(...witnesses), ({ address, good, sent }) => {
    const passes = Bip322.verify(crypto, address, 'm', Buffer.from(sent).toString('base64'))
    // A legacy header has several spellings.
    const from = good.length === 65 ? 1 : 0
    if (passes) expect(sent.slice(from)).toEqual(good.slice(from))
  }),
  { seed: 322, numRuns: 600 },
)

describe('an ECDSA witness', () => {
  const key = Bip322.signer(crypto, secretOf('witness'))
  const witness = bytesOf(key.sign('m'))
  const parsed = secp256k1.Signature.fromBytes(witness.subarray(2, 1 + witness[1]), 'der')
  const verify = (der: Uint8Array, hashType = 1) => {
    const rebuilt = Buffer.concat([
      Buffer.of(2, der.length + 1),
      der,
      Buffer.of(hashType),
      witness.subarray(-34),
    ])
    return Bip322.verify(crypto, key.address, 'm', rebuilt.toString('base64'))
  }

  it('may have a high S', () => {
    expect(
      verify(new secp256k1.Signature(parsed.r, secp256k1.Point.Fn.ORDER - parsed.s).toBytes('der')),
    ).toBe(true)
  })

  it('must be strict DER with SIGHASH_ALL', () => {
    const der = parsed.toBytes('der')
    expect(verify(der)).toBe(true)
    expect(verify(der, 0x81)).toBe(false)
    expect(verify(Buffer.of(0x30, der[1] + 1, 2, der[3] + 1, 0, ...der.subarray(4)))).toBe(false)
  })

  it('verifies when r or s is short', () => {
    const signatures = Array.from({ length: 600 }, (_, index) => key.sign(`${index}`))
    expect(signatures.some((each) => bytesOf(each).length < 107)).toBe(true)
    expect(signatures.every((each, index) => Bip322.verify(crypto, key.address, `${index}`, each))).toBe(true)
  })
})

describe('a pasted signature', () => {
  const key = Bip322.signer(crypto, secretOf('paste'), 'p2pkh')
  const clean = key.sign('m')
  const bytes = bytesOf(clean)

  it.each([
    ['with the smp prefix', `smp${clean}`],
    ['among line breaks', `\r\n ${clean.slice(0, 40)}\r\n${clean.slice(40)}\n\n`],
    ['in quotes, after a BOM', `\uFEFF"${clean}"`],
    ['URL-safe and unpadded', bytes.toString('base64url')],
    ['in hex', `0x${bytes.toString('hex').toUpperCase()}`],
    ['as bytes', bytes],
    [
      'armored',
      `-----BEGIN BITCOIN SIGNED MESSAGE-----\r\nm\r\n-----BEGIN BITCOIN SIGNATURE-----\r\n${key.address}\r\n${clean}\r\n-----END BITCOIN SIGNATURE-----`,
    ],
  ])('is read %s', (_form, pasted) => {
    expect(Bip322.normalize(pasted)).toBe(clean)
  })

  it('is refused with a reason when it is cut short or of the full form', () => {
    expect(() => Bip322.normalize(clean.slice(0, 40))).toThrow(/not a whole signature/)
    expect(() => Bip322.normalize(`ful${clean}`)).toThrow(/simple format/)
  })
})

describe('addresses and keys', () => {
  const secret = secretOf('key')
  const { address } = Bip322.signer(crypto, secret)

  it('reads an address as people paste it, but verifies only its one spelling', () => {
    for (const text of [` ${address}\n`, address.toUpperCase(), `bitcoin:${address}?amount=1`]) {
      expect(BitcoinAddress.parse(text)).toBe(address)
    }
    expect(Bip322.verify(crypto, address.toUpperCase(), 'm', Bip322.signer(crypto, secret).sign('m'))).toBe(
      false,
    )
    expect(() => BitcoinAddress.parse(address.slice(0, -1))).toThrow(/typing mistake/)
    expect(() => BitcoinAddress.parse(`tb${address.slice(2)}`)).toThrow(/test network/)
  })

  it('reads a key as a file, WIF or hex, and takes the address that is expected of it', () => {
    const file = BitcoinKey.generate(crypto)
    expect(BitcoinKey.parse(crypto, `\uFEFF${file.replaceAll('\n', '\r\n')}`).address).toBe(
      JSON.parse(file).address,
    )
    expect(BitcoinKey.parse(crypto, `${secret.toString('hex')}\r\n`).address).toBe(address)
    const taproot = Bip322.signer(crypto, secret, 'p2tr').address
    expect(BitcoinKey.parse(crypto, WIF().encode(secret), [newKey().address, taproot]).address).toBe(taproot)
  })

  it('refuses a damaged or newer key file without repeating it', () => {
    const damaged = WIF().encode(secret).slice(0, -1)
    expect(() => BitcoinKey.parse(crypto, damaged)).toThrow(
      /^That is not a Bitcoin key: expected a file [^:]*$/,
    )
    expect(() => BitcoinKey.parse(crypto, '{"v":2}')).toThrow(/format 2/)
  })
})

describeVectors('the BIP-322 vectors', 'bip322', (vectors) => {
  const files = ['basic-test-vectors.json', 'generated-test-vectors.json'].map(vectors.json)
  const of = (group: string) => files.flatMap((file) => file[group] ?? [])
  const isSupported = ({ type }: { type: string }) => type === 'p2wpkh' || type === 'p2tr'

  it.each(of('simple').filter(isSupported))('accepts the simple $type signatures of "$message"', (vector) => {
    const { address, message, type, private_keys, bip322_signatures } = vector
    for (const signature of bip322_signatures)
      expect(Bip322.verify(crypto, address, message, signature)).toBe(true)
    expect(Bip322.signer(crypto, WIF().decode(private_keys[0]), type).address).toBe(address)
  })

  it.each(of('error'))('refuses $description', ({ address, message, signature }) => {
    expect(Bip322.verify(crypto, address, message, signature)).toBe(false)
  })

  it.each([...of('simple').filter((each) => !isSupported(each)), ...of('full'), ...of('proof_of_funds')])(
    'refuses a $type signature of a form that OC Agent leaves out',
    ({ address, message, bip322_signatures }) => {
      expect(Bip322.verify(crypto, address, message, bip322_signatures[0])).toBe(false)
    },
  )
})
