import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto'
import type { Environment } from './environment.ts'

const format = 1
const [nonceBytes, tagBytes] = [12, 16]

type Keyed = Pick<Environment, 'encryptionKey'>

/** Where a secret is kept. It opens nowhere else, so whoever can copy it to their own row gains nothing. */
export type Place = [table: string, row: string, column: string]

/** Each place has a key of its own, which is what binds a secret to it. */
function keyFor({ encryptionKey }: Keyed, place: Place): Uint8Array {
  const salt = JSON.stringify(place)
  return new Uint8Array(hkdfSync('sha256', encryptionKey, salt, `farebox secret ${format}`, 32))
}

/** Encrypts a secret with AES-256-GCM, as text for a database column. */
export function seal(env: Keyed, place: Place, secret: string): string {
  const nonce = randomBytes(nonceBytes)
  const cipher = createCipheriv('aes-256-gcm', keyFor(env, place), nonce)
  const body = Buffer.concat([nonce, cipher.update(secret, 'utf8'), cipher.final(), cipher.getAuthTag()])
  return `v${format}.${body.toString('base64url')}`
}

export function unseal(env: Keyed, place: Place, sealed: string): string {
  const [, version, text = ''] = /^v(\d+)\.(.*)$/.exec(sealed) ?? []
  const name = `The secret in ${place[0]}.${place[2]}`
  if (Number(version) > format) {
    throw new SecretError(`${name} has format ${version}; this Farebox reads format ${format}. Update it.`)
  }
  try {
    const body = Buffer.from(text, 'base64url')
    const decipher = createDecipheriv('aes-256-gcm', keyFor(env, place), body.subarray(0, nonceBytes), {
      authTagLength: tagBytes,
    })
    decipher.setAuthTag(body.subarray(-tagBytes))
    return Buffer.concat([decipher.update(body.subarray(nonceBytes, -tagBytes)), decipher.final()]).toString()
  } catch {
    throw new SecretError(
      `${name} can't be decrypted: FAREBOX_ENCRYPTION_KEY has changed since it was stored, or the row was altered.`,
    )
  }
}

export class SecretError extends Error {
  override readonly name = 'SecretError'
}
