import type { Address, Hex } from 'viem'
import type * as Sender from '../../sdk/chain/Sender.ts'
import type { Session } from '../../sdk/protocol/Session.ts'
import type { Settings } from '../settings.ts'
import type { Reservations } from './reservations.ts'

/** What a node knows of one session. A record is replaced, never changed in place. */
export interface SessionRecord {
  /** The session as the chain last showed it. */
  readonly session: Session
  /** The chain's height when `session` was read. A reorg below it calls for another look. */
  readonly seenAtBlock: number
  /**
   * - `open`: calls may run.
   * - `closing`: no tool starts again; the settler is redeeming the voucher.
   * - `closed`: the chain has closed it. Kept for retries, and in case a reorg opens it again.
   * - `missing`: a reorg took it off the chain. Kept in case it comes back.
   */
  readonly state: 'open' | 'closing' | 'closed' | 'missing'
  /** The served total, which `signature` redeems. */
  readonly served: bigint
  readonly signature?: Hex
  /** The client's ERC-1271 vouches for the signature, and may stop doing so. */
  readonly revocable: boolean
  /** Unix milliseconds of the last call, or of the closing once it is `closed`. */
  readonly activeAt: number
  /** The hash of the last call that had an idempotency key. With no response beside it, a crash cut it short. */
  readonly lastCall?: string
  /** Someone with no proof asked for settlement. */
  readonly closeWhenIdle?: boolean
  /** Who has asked for a `closing` session to be settled, if anyone waits for it. */
  readonly askedBy?: 'operator' | 'payer'
  /** The transaction that closed it. */
  readonly txHash?: Hex
}

/** Whether the record's voucher is still to be settled. */
export function isHeld({ state }: Pick<SessionRecord, 'state'>): boolean {
  return state === 'open' || state === 'closing'
}

/** What was served on a voucher that its wallet can still take back. */
export function loanOf(record: SessionRecord): bigint {
  return record.revocable && isHeld(record) ? record.served : 0n
}

/** What has been served and not yet settled. */
export interface Holdings {
  unsettled: bigint
  /** Newest first. */
  sessions: { id: bigint; served: bigint }[]
}

/** The sole right to change one session's record, across every process that shares the store. */
export interface Turn {
  /** Follows `write`. */
  readonly record: SessionRecord | undefined
  /** The JSON-RPC `result` or `error` member that answered `lastCall`. */
  response(): Promise<string | undefined>
  /** Durable on return, and atomic. A `response` of null clears the stored one; leaving it out keeps it. */
  write(record: SessionRecord, response?: string | null): Promise<void>
  remove(): Promise<void>
}

/** How far the node has followed the chain, and which contract the store's vouchers are for. */
export interface Cursor {
  chainId: number
  paymentManager: Hex
  block: number
  hash: Hex
}

/** What the processes that share a store must agree on. */
export interface Replicas {
  /** Rejects if the store is another operator's. */
  join(operator: Address): Promise<void>
  /**
   * Makes this replica the one that settles, unless another is, and then gives `undefined`. Otherwise it gives
   * the sessions that any replica has stored or changed the state of since the last call, or `all` if it can't tell.
   */
  news(): Promise<bigint[] | 'all' | undefined>
  /** Leaves settling to another replica for a while. */
  stepBack(): void
  /** As `Credit.reserve`, counting every replica's loans. The caller holds the session's turn. */
  lend(
    session: Session,
    amount: bigint,
    caps: Pick<Settings, 'creditPerPayer' | 'creditPerNode'>,
  ): Promise<boolean>
  /** Passes a short message to the replicas that listen, with no promise that it arrives. */
  tell(message: object): void
  listen(hear: (message: object) => void): void
}

/** Where a node keeps its money. `test/voucher-store.ts` holds the behaviour that every store must have. */
export interface VoucherStore {
  /** The last durable record, without waiting for the turn. */
  read(sessionId: bigint): Promise<SessionRecord | undefined>
  /**
   * Runs `work` when earlier turns on the session have ended.
   *
   * @param mostWaiting Rejects with `TooManyWaitingError` instead of joining a longer queue.
   */
  turn<T>(sessionId: bigint, work: (turn: Turn) => Promise<T>, mostWaiting?: number): Promise<T>
  records(): AsyncIterable<SessionRecord>
  /** The sum over every held session, and so many of the newest. */
  holdings(most: number): Promise<Holdings>
  readCursor(): Promise<Cursor | undefined>
  writeCursor(cursor: Cursor): Promise<void>
  /** x402 authorizations, and the results that they pay for. */
  readonly reservations: Reservations
  /** The hot key's nonce queue. */
  readonly transactions: Sender.Storage
  /** Absent from a store that one process owns. */
  readonly replicas?: Replicas
}
