import type { PaymentPayload } from '@x402/core/types'
import { type Hex, parseErc6492Signature } from 'viem'
import * as z from 'zod'
import { attempt } from '../../sdk/protocol/Crypto.ts'
import { address } from '../../sdk/protocol/Deployment.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import type { Authorization } from '../../sdk/protocol/X402.ts'
import { reasons, unpaid } from './refusals.ts'

/** An x402 payment whose shape is right. Nothing in it has been checked against the chain. */
export interface Payment {
  /** One for each nonce that the token can use up, however the payment spells it. */
  id: string
  authorization: Authorization
  ticket: string
  payload: PaymentPayload
}

const hex = (pattern: RegExp, expected: string): z.ZodType<Hex, string> =>
  z
    .string()
    .regex(pattern, `expected ${expected}`)
    .transform((text) => text.toLowerCase() as Hex)

const unechoed = "expected the challenge's own, which tells your retry from a stranger's replay"

const exact = z.object({
  accepted: z.object({
    asset: address,
    extra: z.object({ ticket: z.string(unechoed).min(16).max(256) }, unechoed),
  }),
  payload: z.object({
    signature: hex(/^0x(?:[0-9a-fA-F]{2}){1,8192}$/, 'bytes as 0x and hex digits'),
    authorization: z.object({
      from: address,
      to: address,
      value: Wire.uint256,
      validAfter: Wire.uint256,
      validBefore: Wire.uint256,
      nonce: hex(/^0x[0-9a-fA-F]{64}$/, '32 bytes as 0x and hex digits'),
    }),
  }),
})

function read<Schema extends z.ZodType>(schema: Schema, sent: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(sent)
  if (!error) return data
  const issues = error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join('.') || 'payment'}: ${message}`)
  throw unpaid(reasons.payload, `this is not an x402 v2 "exact" payment by EIP-3009 (${issues.join('; ')})`)
}

export async function parsePayment(sent: unknown): Promise<Payment> {
  if (sent === undefined) throw unpaid(reasons.missing, 'this tool is paid for by the call')
  const { PaymentPayloadV2Schema } = await import('./libraries.ts')
  const envelope = read(PaymentPayloadV2Schema, sent)
  const { accepted, payload } = read(exact, envelope)
  const { from, nonce, value, validAfter, validBefore } = payload.authorization
  // A wallet may wrap its signature for ERC-6492 even once it is deployed, and USDC reads no wrapper.
  const signature = attempt(() => parseErc6492Signature(payload.signature).signature) ?? payload.signature
  const numbers = { value: `${value}`, validAfter: `${validAfter}`, validBefore: `${validBefore}` }
  return {
    id: `${accepted.asset}:${from}:${nonce}`,
    authorization: { ...payload.authorization, asset: accepted.asset, signature },
    ticket: accepted.extra.ticket,
    // Rebuilt, so that the library checks the very authorization that will be collected and no other field.
    payload: {
      x402Version: 2,
      accepted: envelope.accepted as PaymentPayload['accepted'],
      payload: { signature: payload.signature, authorization: { ...payload.authorization, ...numbers } },
    },
  }
}
