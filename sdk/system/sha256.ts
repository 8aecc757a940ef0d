import { hash } from 'node:crypto'

/** OpenSSL's. The digest comes by way of text, because a pooled Buffer costs less than one with memory of its own. */
export function sha256(data: Uint8Array): Uint8Array {
  return Buffer.from(hash('sha256', data, 'binary'), 'binary')
}
