import * as z from 'zod'
import type * as Action from './Action.ts'
import type { Crypto } from './Crypto.ts'
import type * as DelegationChain from './DelegationChain.ts'
import * as Envelope from './Envelope.ts'
import type * as Voucher from './Voucher.ts'
import * as Wire from './Wire.ts'

const evmAddress = z.templateLiteral(['0x', z.string().regex(/^[0-9a-fA-F]{40}$/)])

export const voucher = Wire.payment.extend({
  chainId: z.int().positive(),
  paymentManager: evmAddress,
  /** Absent when a contract vouched for the signature, which only the chain can check. */
  signer: evmAddress.optional(),
})

export const call = z.looseObject({
  v: z.literal(1),
  type: z.literal('call'),
  /** By the clock of whoever kept the log. */
  at: Envelope.time,
  /** `failed` ran and cost nothing. `unknown` got no answer. */
  verdict: z.enum(['served', 'failed', 'unknown']),
  server: z.string(),
  tool: z.string(),
  /** A node keeps no arguments: the action's `content.hash` is the invocation's hash. */
  arguments: z.unknown().optional(),
  action: z.unknown(),
  payer: evmAddress.optional(),
  voucher: voucher.optional(),
  /** For a call paid with x402: what the chain knows its payment by. */
  authorization: z.object({ asset: evmAddress, value: z.string(), nonce: z.string() }).optional(),
  resultHash: z.string().optional(),
})

export type Call = z.input<typeof call> & { action: Action.Action }

/** A call that was turned away. Whatever a stranger sent is kept only as hashes. */
export interface Refused {
  v: 1
  type: 'refusal'
  at: string
  /** An authority code, or the JSON-RPC code of another refusal. */
  code: string
  invocationHash?: string
  actionId?: string
  delegationId?: string
  payer?: string
}

/** Comes before the first call under it in every file and export, so that each verifies alone. */
export type Grant = { v: 1; type: 'grant' } & DelegationChain.Wire

export type AuditRecord = Grant | Call | Refused

/** Where a client or a node keeps its records. Neither method throws or makes a call wait. */
export interface Sink {
  call(chain: DelegationChain.DelegationChain, record: Call): void
  refusal(record: Refused): void
}

export type PaidWith = Voucher.Signed & Voucher.Domain & { signer?: `0x${string}` }

export function toVoucher(paid: PaidWith): z.input<typeof voucher> {
  const { chainId, paymentManager, signer } = paid
  return { ...Wire.toPayment(paid), chainId, paymentManager, signer }
}

/** The hash of the result's RFC 8785 form and one LF, or of its plain JSON when it has no such form. */
export function resultHash(crypto: Crypto, result: unknown): string {
  let text: string
  try {
    text = Envelope.toFile(result)
  } catch {
    text = JSON.stringify(result)
  }
  return `sha256:${Envelope.idOf(crypto, text)}`
}
