import { bytesToHex } from '@noble/hashes/utils.js'
import * as z from 'zod'
import * as Bip322 from './Bip322.ts'
import type { Crypto } from './Crypto.ts'
import * as Json from './Json.ts'
import * as Nesting from './Nesting.ts'
import { type Code, printable, Refusal } from './Refusal.ts'

// No field that is hashed as a line may hold a line break, or one message could be read as another.
export const hash = z.string().regex(/^[0-9a-f]{64}$/, 'expected 64 lowercase hex digits')
export const address = z.string().regex(/^[A-Za-z0-9]{14,90}$/, 'expected a Bitcoin address')
export const time = z.iso.datetime('expected a UTC time such as 2026-04-22T12:00:00Z').max(40)
export const party = z.looseObject({ address, alg: z.literal('bip322') })
export const signatureValue = z.string().min(1).max(1024)
export const signature = z.looseObject({ alg: z.literal('bip322'), pubkey: address, value: signatureValue })

/** What is left to do before an envelope exists: `address` signs the 64 characters of `id`. */
export interface Draft<Signed> {
  id: string
  address: string
  /** What `id` is the hash of. A wallet shows only the hash, so show this beside it. */
  message: string
  /** Trusts the signature. For one from a wallet or a person, use `Envelope.complete`. */
  seal(signature: string): Signed
}

export const deepest = 32
const utf8 = new TextEncoder()

export function idOf(crypto: Crypto, message: string): string {
  return bytesToHex(crypto.sha256(utf8.encode(message)))
}

export function sign<Signed>(draft: Draft<Signed>, signer: Bip322.Signer): Signed {
  if (signer.address !== draft.address) {
    throw new Refusal('E_BAD_SIG', `${draft.address} must sign this, but the key is for ${signer.address}.`)
  }
  return draft.seal(signer.sign(draft.id))
}

/** Finishes a draft with a wallet's or a pasted signature, once that is seen to be the right address's. */
export function complete<Signed>(crypto: Crypto, draft: Draft<Signed>, pasted: string | Uint8Array): Signed {
  const value = Bip322.normalize(pasted)
  if (!Bip322.verify(crypto, draft.address, draft.id, value)) {
    throw new Refusal(
      'E_BAD_SIG',
      `That is not a signature of ${draft.id} by ${draft.address}. Check the wallet's account, and that it signed those 64 characters alone.`,
    )
  }
  return draft.seal(value)
}

export function assertVersion(value: unknown, noun: string): void {
  if (!Json.isObject(value) || !('v' in value) || value.v === 1) return
  const version = typeof value.v === 'number' ? `of version ${value.v}` : 'of a version that is not a number'
  throw new Refusal('E_UNSUPPORTED_VERSION', `The ${noun} is ${version}; Farebox reads version 1.`)
}

/** Checks an envelope's version, depth and shape. */
export function parse<Shape>(schema: z.ZodType<Shape>, value: unknown, noun: string): Shape {
  assertVersion(value, noun)
  // Unknown fields are kept, and whoever stores the envelope must be able to write them.
  if (Nesting.exceeds(value, deepest)) {
    throw new Refusal('E_MALFORMED', `The ${noun} is nested more than ${deepest} levels deep.`)
  }
  return parseShape(schema, value, noun)
}

export function parseShape<Shape>(schema: z.ZodType<Shape>, value: unknown, noun: string): Shape {
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  const { path = [], message = '' } = parsed.error.issues[0] ?? {}
  const where = path.length > 0 ? ` at ${path.join('.')}` : ''
  throw new Refusal('E_MALFORMED', printable(`The ${noun} is malformed${where}: ${message}.`))
}

/** Checks that the stated id is the message's hash. */
export function assertId(crypto: Crypto, id: string, message: string, noun: string): void {
  if (idOf(crypto, message) !== id) {
    throw new Refusal('E_BAD_ID', `The ${noun} was changed after it was signed: its id is not its hash.`)
  }
}

export function assertSigned(crypto: Crypto, signer: string, id: string, value: string, code: Code): void {
  if (!Bip322.verify(crypto, signer, id, value)) throw new Refusal(code, `${signer} did not sign ${id}.`)
}

/** A whole second, as OC Agent writes times. */
export function toTime(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, -5)}Z`
}

/** RFC 8785 and one LF: the form of envelope files, and of everything else that is hashed as JSON. */
export function toFile(value: unknown): string {
  return `${canonical(value)}\n`
}

/** As `Json.canonical`, but a value that has no such form is refused. */
export function canonical(value: unknown): string {
  try {
    return Json.canonical(value)
  } catch (cause) {
    const why = cause instanceof RangeError ? 'it is nested too deeply' : (cause as Error).message
    throw new Refusal('E_MALFORMED', `The value has no canonical JSON form: ${why}.`)
  }
}
