/** The JSON-RPC error codes that a node answers with. */
export const codes = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  paymentRequired: 402,
  authorityRefused: 403,
  /** A limit on load or rate is reached. Nothing ran. */
  busy: 429,
} as const

export interface Wire {
  code: number
  message: string
  data?: unknown
}

/** An error that is an answer and not a fault. It has no stack trace, which costs more than most refusals do. */
export class Verdict extends Error {
  constructor(message: string) {
    const { stackTraceLimit } = Error
    Error.stackTraceLimit = 0
    super(message)
    Error.stackTraceLimit = stackTraceLimit
  }
}

/** An error that knows its JSON-RPC form. A call that ends in one is never charged. */
export class RpcError<Data = unknown> extends Verdict {
  override readonly name: string = 'RpcError'

  constructor(
    readonly code: number,
    message: string,
    readonly data?: Data,
  ) {
    super(message)
  }

  toJSON(): Wire {
    return { code: this.code, message: this.message, data: this.data }
  }
}

/** Why a payment was refused: the 402's `data.reason`. */
export const paymentReasons = {
  missing: 'no payment',
  malformed: 'malformed payment',
  noSession: 'no such session',
  chainUnreachable: 'chain unreachable',
  notOpen: 'session is not open',
  invalidSignature: 'invalid voucher signature',
  wrongSigner: 'voucher not signed by session client',
  insufficient: 'insufficient cumulative amount',
  exceedsDeposit: 'cumulative amount exceeds deposit',
  creditExhausted: 'credit for contract signatures is used up',
} as const

export type PaymentReason = (typeof paymentReasons)[keyof typeof paymentReasons]

export interface PaymentChallenge {
  /** The node's claim of what the next voucher must reach. A client checks it and never signs it. */
  required: string
  asset: string
  /** Null when the call named no readable session. */
  sessionId: string | null
  reason: PaymentReason
}

export class PaymentRequiredError extends RpcError<PaymentChallenge> {
  override readonly name = 'PaymentRequiredError'

  constructor(challenge: PaymentChallenge, detail?: string) {
    super(
      codes.paymentRequired,
      `payment required: ${challenge.reason}${detail ? ` (${detail})` : ''}`,
      challenge,
    )
  }
}

/** `data.reason` of the -32603 that answers a retry of a call which a crash cut short. It was not charged. */
export const outcomeUnknown = 'outcome unknown'

/** `data.reason` of the -32603 that answers a call which its caller cancelled. It was not charged. */
export const cancelled = 'cancelled'
