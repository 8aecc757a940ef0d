import { type Hex, maxUint256 } from 'viem'
import * as z from 'zod'
import type * as Voucher from './Voucher.ts'

/** Keys of a call's `params._meta`. */
export const meta = {
  payment: 'farebox/payment',
  idempotencyKey: 'farebox/idempotency-key',
  resent: 'farebox/resent',
  action: 'io.ochk/agent-action',
} as const

/** An id or amount: plain decimal, with no sign or leading zero, so that each number has one spelling. */
export const uint256 = z.codec(
  z.string().regex(/^(?:0|[1-9]\d{0,77})$/, 'expected a whole number as a decimal string'),
  z.bigint().max(maxUint256),
  { decode: (text) => BigInt(text), encode: (value) => value.toString() },
)

/** Room for any smart wallet's signature. */
const longestSignature = 2 + 2 * 8192

/** Whether a signature is well formed is a later check, with its own answer. */
const signature = z.string().min(1).max(longestSignature) as unknown as z.ZodType<Hex, string>

export const payment = z.object({ sessionId: uint256, cumulativeAmount: uint256, signature })

export type Payment = z.input<typeof payment>

export function toPayment({ sessionId, cumulativeAmount, signature }: Voucher.Signed): Payment {
  return { sessionId: sessionId.toString(), cumulativeAmount: cumulativeAmount.toString(), signature }
}

export const settleRequest = z.object({ sessionId: uint256, signature: signature.optional() })

export const settleResponse = z.union([
  z.object({ txHash: z.templateLiteral(['0x', z.string()]), cumulativeAmount: uint256 }),
  z.object({ queued: z.literal(true) }),
])

/** One entry of `GET /services`. */
export const listing = z.looseObject({
  serviceId: uint256,
  category: z.string(),
  descriptorURI: z.string(),
  pricePerCall: uint256,
  acceptedAssets: z.array(z.string()),
  endpoint: z.string(),
})

const jsonObject = z.record(z.string(), z.unknown())

/** One entry of `tools/list`. */
export const tool = z.looseObject({
  name: z.string().min(1),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: jsonObject,
  outputSchema: jsonObject.optional(),
  annotations: z
    .looseObject({ readOnlyHint: z.boolean().optional(), idempotentHint: z.boolean().optional() })
    .optional(),
})

export type Tool = z.output<typeof tool>

/** What `tools/call` answers. One with `isError` is free. */
export const toolResult = z.looseObject({
  content: z.array(z.looseObject({ type: z.string(), text: z.string().optional() })),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().optional(),
})

export type ToolResult = z.output<typeof toolResult>

export interface Progress {
  progress: number
  total?: number
  message?: string
}
