import type { Hex } from 'viem'
import * as z from 'zod'
import * as Sessions from '../chain/Sessions.ts'
import * as Wire from '../protocol/Wire.ts'
import type { Journal } from './journal.ts'
import { type Table, table } from './table.ts'

const { uint256 } = Wire

/** The one call that may hold a voucher above the session's total. Times are Unix milliseconds throughout. */
const pending = z.object({
  key: z.string(),
  /** A hash of the service, tool and arguments. */
  fingerprint: z.string(),
  /** Whether the caller chose the key, and so may come back for the result. */
  keyed: z.boolean(),
  /** Its process keeps this in the future for as long as it waits for the answer. */
  until: z.number(),
})

const session = z.object({
  id: uint256,
  serviceId: uint256,
  price: uint256,
  deposit: uint256,
  delegationId: z.custom<Hex>().optional(),
  expiresAt: z.number(),
  /** A `closing` session takes no more calls, and is still open on the chain. */
  state: z.enum(['open', 'closing', 'settled', 'reclaimed']),
  /** The price of the results received. The client signs this plus one price, and never anything else. */
  total: uint256,
  pending: pending.optional(),
  failures: z.number(),
  /** The time that the results took, summed. */
  latency: z.number(),
  usedAt: z.number(),
  /** The client that made the last call, which settles the session when it exits. */
  usedBy: z.string(),
  asked: z.object({ first: z.number(), last: z.number() }).optional(),
  /** Its node says that it served more than `total`, which is so if a power cut took the journal's last lines. */
  doubted: z.boolean().optional(),
  /** What the chain paid out. */
  spent: uint256.optional(),
  txHash: z.custom<Hex>().optional(),
  score: z.number().optional(),
  /** Set once the session is closed, and rated if it is to be. */
  finished: z.boolean(),
})

/** Ties a caller's idempotency key to the one voucher that may pay for it, and then to its result. */
const call = z.object({
  key: z.string(),
  fingerprint: z.string(),
  sessionId: uint256,
  amount: uint256,
  price: uint256,
  at: z.number(),
  /** A long result is kept `apart`, in `results`, so that looking through the calls reads none. */
  result: z.custom<Wire.ToolResult | 'apart'>().optional(),
})

const result = z.object({ result: z.custom<Wire.ToolResult>() })

/** Kept until the order has opened its session or lapsed: even one that was declined has been signed. */
const deposit = z.object({ order: Sessions.orderSchema, state: z.enum(['new', 'sent', 'declined']) })

const avoidance = z.object({ serviceId: uint256, strikes: z.number(), until: z.number(), reason: z.string() })

const amount = z.object({ amount: uint256 })

const lease = z.object({ holder: z.string(), until: z.number() })

export type SessionRecord = z.output<typeof session>
export type CallRecord = z.output<typeof call>
export type DepositRecord = z.output<typeof deposit>
export type Avoidance = z.output<typeof avoidance>

/** One payer's part of a journal. */
export interface Ledger {
  sessions: Table<SessionRecord>
  calls: Table<CallRecord>
  results: Table<z.output<typeof result>>
  deposits: Table<DepositRecord>
  avoided: Table<Avoidance>
  /** By service: the price that the buyer last agreed to. */
  prices: Table<z.output<typeof amount>>
  /** Under `spent`: what was paid in sessions that are too old to keep. */
  archive: Table<z.output<typeof amount>>
  leases: Table<z.output<typeof lease>>
  flush(): Promise<void>
}

export function openLedger(journal: Journal, payer: string): Ledger {
  return {
    sessions: table(journal, `session/${payer}/`, session),
    calls: table(journal, `call/${payer}/`, call),
    results: table(journal, `result/${payer}/`, result),
    deposits: table(journal, `deposit/${payer}/`, deposit),
    avoided: table(journal, `avoided/${payer}/`, avoidance),
    prices: table(journal, `price/${payer}/`, amount),
    archive: table(journal, `archive/${payer}/`, amount),
    leases: table(journal, `lease/${payer}/`, lease),
    flush: () => journal.flush(),
  }
}

/** Whether an order may have been sent, and can still open its session. */
export function isUnconfirmed({ order, state }: DepositRecord): boolean {
  return state === 'sent' && Number(order.deadline) * 1000 > Date.now()
}

export function isClosed({ state }: SessionRecord): boolean {
  return state === 'settled' || state === 'reclaimed'
}

/** Whether a live process is waiting for an answer on the session. */
export function isBusy({ pending }: SessionRecord): boolean {
  return pending !== undefined && pending.until > Date.now()
}

/** Whether the deposit covers another call, after the one that is pending. */
export function hasRoom({ state, total, price, deposit, pending }: SessionRecord): boolean {
  return state === 'open' && total + price * (pending ? 2n : 1n) <= deposit
}
