import { expect, test } from 'vitest'
import { type Place, seal, unseal } from './secrets.ts'

const env = { encryptionKey: 'k'.repeat(32) }
const place: Place = ['Agent', 'one', 'sessionKey']
const secret = 'sk-é😀-the-secret'
const sealed = seal(env, place, secret)

test('a secret comes back, and is stored differently each time', () => {
  expect(unseal(env, place, sealed)).toBe(secret)
  expect(seal(env, place, secret)).not.toBe(sealed)
  expect(Buffer.from(sealed.slice(3), 'base64url').toString()).not.toContain('the-secret')
})

test.each<Place>([
  ['Node', 'one', 'sessionKey'],
  ['Agent', 'two', 'sessionKey'],
  ['Agent', 'one', 'bitcoinKey'],
  ['Agent', 'ones', 'essionKey'],
])('it does not open in %s, row %s, column %s', (...other) => {
  expect(() => unseal(env, other, sealed)).toThrow("can't be decrypted")
})

test('another key, a changed byte and a cut are each refused', () => {
  expect(() => unseal({ encryptionKey: 'x'.repeat(32) }, place, sealed)).toThrow('FAREBOX_ENCRYPTION_KEY')
  const bytes = Buffer.from(sealed.slice(3), 'base64url')
  for (let at = 0; at < bytes.length; at++) {
    const changed = Buffer.from(bytes.map((byte, index) => (index === at ? byte ^ 1 : byte)))
    for (const damaged of [changed, bytes.subarray(0, at)])
      expect(() => unseal(env, place, `v1.${damaged.toString('base64url')}`)).toThrow("can't be decrypted")
  }
})

test('a newer format is refused by name', () => {
  expect(() => unseal(env, place, sealed.replace('v1', 'v2'))).toThrow('format 2')
})
