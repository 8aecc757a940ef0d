import type { Address } from 'viem'
import * as Json from '../../sdk/protocol/Json.ts'
import {
  codes,
  type PaymentReason,
  PaymentRequiredError,
  RpcError,
  paymentReasons as reasons,
} from '../../sdk/protocol/RpcError.ts'
import type * as Voucher from '../../sdk/protocol/Voucher.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import type { NodeAuthority } from '../authority/node-authority.ts'
import type { Call } from '../call.ts'
import type { ChainClock } from '../chain/clock.ts'
import type { SessionLookup } from '../chain/session-lookup.ts'
import type { Signatures } from '../chain/signatures.ts'
import { notePayment } from '../http/precedence.ts'
import type { Logger } from '../log.ts'
import type { Settings } from '../settings.ts'
import type { Credit } from '../settler/credit.ts'
import type { Settler } from '../settler/settler.ts'
import { TooManyWaitingError } from '../store/turns.ts'
import { unconfirmed } from '../store/unconfirmed.ts'
import type { SessionRecord, Turn, VoucherStore } from '../store/voucher-store.ts'
import { runTool } from '../tools/run.ts'
import type { FreeFailures } from './free-failures.ts'
import { cutShort, fingerprint } from './retries.ts'

export interface PaidCallParts {
  operator: Address
  store: VoucherStore
  sessions: SessionLookup
  signatures: Signatures
  clock: ChainClock
  credit: Credit
  freeFailures: FreeFailures
  settler: Settler
  authority: NodeAuthority
  settings: Settings
  log: Logger
}

interface PaidCall extends Call {
  voucher: Voucher.Signed
  /** What makes a later call a retry of this one. */
  fingerprint: string | undefined
}

/** Checks a call's payment, runs it in its session's turn, and makes the voucher durable before it answers. */
export class PaidCalls {
  readonly #parts: PaidCallParts

  constructor(parts: PaidCallParts) {
    this.#parts = parts
  }

  async call(unpaid: Call): Promise<string> {
    const { store, settings } = this.#parts
    const parsed = Wire.payment.safeParse(unpaid.payment)
    if (!parsed.success) throw await this.#refuseShape(unpaid)
    const call = Object.assign(unpaid, {
      voucher: parsed.data,
      fingerprint: fingerprintOf(unpaid, parsed.data),
    })
    const id = call.voucher.sessionId

    // The signature is checked before the turn, so that a stranger's junk never takes a place in the queue.
    const stored = await store.read(id)
    const known = stored && stored.state !== 'missing' ? stored : await this.#lookUp(call, stored)
    const revocable = isRetry(call, known) ? undefined : await this.#verify(call, known)
    try {
      return await store.turn(
        id,
        (turn) => this.#serve(call, turn, known, revocable),
        settings.maxWaitingCalls,
      )
    } catch (error) {
      if (!(error instanceof TooManyWaitingError)) throw error
      throw new RpcError(codes.busy, 'too many calls wait on this session; open another for parallel calls')
    }
  }

  async #refuseShape(call: Call): Promise<PaymentRequiredError> {
    const id = Json.isObject(call.payment) ? Wire.uint256.safeParse(call.payment.sessionId).data : undefined
    const record = id === undefined ? undefined : await this.#parts.store.read(id)
    if (call.payment === undefined) return refusal(call, reasons.missing, id, record)
    const shape = 'expected sessionId and cumulativeAmount as plain decimal strings, and a signature'
    return refusal(call, reasons.malformed, id, record, shape)
  }

  async #lookUp(call: PaidCall, missing: SessionRecord | undefined): Promise<SessionRecord> {
    const id = call.voucher.sessionId
    const record = await this.#parts.sessions.find(id, missing).catch((error: unknown) => {
      if (error instanceof RpcError) throw error
      this.#parts.log.warn({ err: error }, 'the chain could not be read')
      throw refusal(call, reasons.chainUnreachable, id)
    })
    if (!record) throw refusal(call, reasons.noSession, id)
    // Only at first sight: a seller who drops an asset still honours the sessions that it has begun to serve.
    if (!call.service.listing.acceptedAssets.includes(record.session.asset)) {
      throw refusal(call, reasons.notOpen, id, record, 'it is in another asset')
    }
    return record
  }

  #assertOpen(call: PaidCall, record: SessionRecord): void {
    const { session, state } = record
    const { operator, clock, settings } = this.#parts
    let detail: string | undefined
    if (session.operator !== operator) detail = 'it is for another operator'
    else if (session.serviceId !== call.service.listing.id) detail = 'it is for another service'
    else if (state === 'open' && clock.now() < session.expiresAt - settings.settleMarginSeconds) return
    throw refusal(call, reasons.notOpen, session.id, record, detail)
  }

  /** Whether the voucher is one that its signer can take back. */
  async #verify(call: PaidCall, record: SessionRecord): Promise<boolean> {
    this.#assertOpen(call, record)
    const verdict = await this.#parts.signatures.judgeVoucher(record.session, call.voucher)
    if (verdict === 'pinned' || verdict === 'revocable') return verdict === 'revocable'
    throw refusal(call, verdict, record.session.id, record)
  }

  async #serve(
    call: PaidCall,
    turn: Turn,
    known: SessionRecord,
    verified: boolean | undefined,
  ): Promise<string> {
    const { credit, settler, sessions, authority, freeFailures } = this.#parts
    const { voucher, tool, fingerprint } = call
    const record = turn.record && turn.record.state !== 'missing' ? turn.record : known
    const { session } = record
    if (isRetry(call, record)) {
      tool.meter.calls.replayed++
      return (await turn.response()) ?? cutShort
    }

    this.#assertOpen(call, record)
    const isVerified = verified !== undefined && session.signer === known.session.signer
    const revocable = isVerified ? verified : await this.#verify(call, record)
    if (voucher.cumulativeAmount < required(record))
      throw refusal(call, reasons.insufficient, session.id, record)
    if (voucher.cumulativeAmount > session.deposit)
      throw refusal(call, reasons.exceedsDeposit, session.id, record)
    freeFailures.assertLeft(session.client)
    const checking = authority.check(call, session)
    const admission = checking && (await checking)

    const isFirst = record !== turn.record
    try {
      if (revocable) await this.#lend(call, turn, record)
      if (admission) await admission.commit()
      const marks = fingerprint !== undefined && !tool.repeatable
      if (marks) await turn.write({ ...record, activeAt: Date.now(), lastCall: fingerprint }, null)

      const answer = await runTool(tool.tool, call.args, call.control, this.#parts)
      const activeAt = Date.now()
      if (answer.succeeded) {
        const { cumulativeAmount: served, signature } = voucher
        // Spelled out, as spreading a record costs more than storing it.
        const { seenAtBlock, state, closeWhenIdle } = record
        const paid = {
          session,
          seenAtBlock,
          state,
          served,
          signature,
          revocable,
          activeAt,
          lastCall: fingerprint,
          closeWhenIdle,
        }
        await turn.write(paid, fingerprint ? answer.member : null).catch(unconfirmed)
        notePayment()
        tool.meter.calls.served++
        tool.meter.charged += served - record.served
      } else {
        // A failed tool may have had its effect, so a retry gets this answer and not a second run.
        // Nor may a copy that is still on its way be charged, once its buyer has been told that it was free.
        if (marks || (fingerprint && call.isResent))
          await turn.write({ ...record, activeAt, lastCall: fingerprint }, answer.member)
        freeFailures.use(session.client)
        tool.meter.calls.failed++
      }
      admission?.finish(answer, answer.succeeded ? voucher : undefined, revocable)
      return answer.member
    } finally {
      if (revocable || record.revocable) credit.follow(turn.record ?? record)
      if (isFirst && turn.record) {
        settler.watch(turn.record)
        sessions.forget(session.id)
      }
    }
  }

  async #lend(call: PaidCall, turn: Turn, record: SessionRecord): Promise<void> {
    const { credit, settler } = this.#parts
    // Loans from before a restart count too.
    await settler.loaded
    if (await credit.reserve(record, call.voucher.cumulativeAmount)) return
    // Settling repays the loan, so the payer can go on in a new session.
    if (record.served > 0n) await settler.close(turn, record, 'payer')
    throw refusal(
      call,
      reasons.creditExhausted,
      record.session.id,
      record,
      'pin a signer when you open a session',
    )
  }
}

function required({ session, served }: SessionRecord): bigint {
  return (served > session.spent ? served : session.spent) + session.price
}

function refusal(
  { service: { listing } }: Call,
  reason: PaymentReason,
  sessionId: bigint | undefined,
  record?: SessionRecord,
  detail?: string,
): PaymentRequiredError {
  const challenge = {
    required: `${record ? required(record) : listing.pricePerCall}`,
    asset:
      (record?.session.serviceId === listing.id ? record.session.asset : listing.acceptedAssets[0]) ?? '',
    sessionId: sessionId?.toString() ?? null,
    reason,
  }
  return new PaymentRequiredError(challenge, detail)
}

function fingerprintOf(call: Call, { cumulativeAmount, signature }: Voucher.Signed): string | undefined {
  const { idempotencyKey } = call
  return idempotencyKey && fingerprint(call, [idempotencyKey, `${cumulativeAmount}`, signature])
}

function isRetry(call: PaidCall, record: SessionRecord): boolean {
  return call.fingerprint !== undefined && call.fingerprint === record.lastCall
}
