import { bytesToHex } from '@noble/hashes/utils.js'
import type { Crypto } from '../protocol/Crypto.ts'
import * as Json from '../protocol/Json.ts'
import type * as Voucher from '../protocol/Voucher.ts'
import type * as Wire from '../protocol/Wire.ts'
import { CallError } from './call-error.ts'
import type { SessionRecord } from './ledger.ts'
import { gist } from './plain-text.ts'

export type Arguments = Record<string, unknown>

/** What the client does on the way to a result, for showing to a person. */
export type Step =
  | { type: 'opening'; deposit: bigint }
  | { type: 'opened'; session: SessionRecord }
  | { type: 'request'; url: string; body: object }
  | { type: 'response'; body: unknown }

export interface CallOptions {
  /** Asks the node to stop the tool. A result that was already charged is still returned. */
  signal?: AbortSignal
  onProgress?: (progress: Wire.Progress) => void
  onStep?: (step: Step) => void
  /** For a day, calls with one key share one payment and one result, whichever process makes them. */
  idempotencyKey?: string
  /** The most to pay. Without it, that is the price at which this service was first used. */
  maxPrice?: bigint
  /** A price that the buyer was shown. It bounds the payment too, but agrees to no rise. */
  quotedPrice?: bigint
  /** The most to lock, if a session is opened for this call. One call's price is always allowed. */
  maxDeposit?: bigint
}

export interface Receipt {
  result: Wire.ToolResult
  /** 0 for a free service, and for a result with `isError`. */
  cost: bigint
  /** What paid for the result. */
  voucher?: Voucher.Signed
}

export interface Call extends CallOptions {
  serviceId: bigint
  tool: string
  args: Arguments
  /** The arguments as they are sent and as they are hashed, written once for all attempts. */
  json: { plain: string; canonical: string }
  fingerprint: string
  /** What the node sees of the idempotency key. */
  key: string
}

const utf8 = new TextEncoder()

export function describeCall({ sha256 }: Crypto, call: Omit<Call, 'json' | 'fingerprint' | 'key'>): Call {
  const hash = (text: string): string => bytesToHex(sha256(utf8.encode(text)))
  const { serviceId, tool, args, idempotencyKey } = call
  try {
    if (!Json.isObject(args)) throw new Error('not an object')
    const plain = JSON.stringify(args)
    const canonical = Json.canonical(args, plain)
    return {
      ...call,
      json: { plain, canonical },
      fingerprint: hash(`${serviceId} ${Json.canonical(tool)} ${canonical}`),
      key: idempotencyKey === undefined ? crypto.randomUUID() : hash(idempotencyKey),
    }
  } catch (cause) {
    throw new CallError(
      'invalid-call',
      `A tool's arguments must be a JSON object (${gist(cause)}). Nothing was charged.`,
      { cause },
    )
  }
}
