import { setTimeout as sleep } from 'node:timers/promises'
import type { SettleResponse } from '@x402/core/types'
import { LRUCache } from 'lru-cache'
import { codes, RpcError } from '../../sdk/protocol/RpcError.ts'
import * as X402 from '../../sdk/protocol/X402.ts'
import { Allowance } from '../allowance.ts'
import type { NodeAuthority } from '../authority/node-authority.ts'
import type { Call } from '../call.ts'
import type { Follower } from '../chain/follower.ts'
import type { FreeFailures } from '../gate/free-failures.ts'
import { cutShort, fingerprint } from '../gate/retries.ts'
import type { SmallSettlements } from '../settler/small-settlements.ts'
import type { Reservation, ReservationTurn } from '../store/reservations.ts'
import { LostTurnError, TooManyWaitingError } from '../store/turns.ts'
import { UnconfirmedError, unconfirmed } from '../store/unconfirmed.ts'
import type { VoucherStore } from '../store/voucher-store.ts'
import { type Answer, errorMember, runTool } from '../tools/run.ts'
import type { Collector } from './collector.ts'
import type { Exposure } from './exposure.ts'
import { type Payment, parsePayment } from './payment.ts'
import { inUse, pending, reasons, unpaid } from './refusals.ts'
import { landingMarginSeconds, type Verified, type VerifierParts, verify } from './verifier.ts'

export interface ExactCallParts extends VerifierParts {
  store: VoucherStore
  collector: Collector
  exposure: Exposure
  small: SmallSettlements
  freeFailures: FreeFailures
  authority: NodeAuthority
  follower: Follower
  pollMs: number
}

interface ExactCall extends Call {
  paid: Payment
  fingerprint: string
  onPaid(receipt: SettleResponse): void
}

/** Stock clients never retry, so a request waits for its payment for as long as a sane authorization lasts. */
const longestWaitMs = 600_000
/** A payer who hangs up before its payment lands is still owing for about this long. */
const lingerMs = 120_000

/** Reserves an x402 authorization, runs the tool, and gives its result only once the payment has landed. */
export class ExactCalls {
  readonly #parts: ExactCallParts
  /** Payments that cost reads of the chain and came to nothing. */
  readonly #wastedChecks = new Allowance(1200, 60_000)
  /** Payers who lately passed. Each has an allowance of its own, and strangers share one. */
  readonly #payers = new LRUCache<string, true>({ maxSize: 10_000, sizeCalculation: () => 1 })

  constructor(parts: ExactCallParts) {
    this.#parts = parts
  }

  /** As `Gate.call`. `onPaid` is told before a result that was paid for is returned. */
  async call(unpaidCall: Call, onPaid: ExactCall['onPaid']): Promise<string> {
    const { store, settings, follower } = this.#parts
    const paid = await parsePayment(unpaidCall.payment)
    const secrets = [paid.ticket, ...Object.values(paid.authorization).map(String)]
    const call = { ...unpaidCall, paid, onPaid, fingerprint: fingerprint(unpaidCall, secrets) }
    try {
      const known = await store.reservations.read(paid.id)
      if (known && known.state !== 'reserved') {
        if (known.call !== call.fingerprint) throw used()
        return await store.reservations.turn(
          paid.id,
          (turn) => this.#retry(call, turn),
          settings.maxWaitingCalls,
        )
      }
      const sinceBlock = Math.max(0, follower.head - settings.finalityBlocks)
      const verified = await this.#verify(call)
      return await store.reservations.turn(
        paid.id,
        (turn) => this.#serve(call, turn, verified, sinceBlock),
        0,
      )
    } catch (error) {
      if (error instanceof UnconfirmedError) return this.#resume(call, error)
      throw error instanceof TooManyWaitingError ? inUse() : error
    }
  }

  /** The store failed after the tool had run. Stock clients never retry, so this does, in a new turn. */
  #resume(call: ExactCall, doubt: UnconfirmedError): Promise<string> {
    const resume = (turn: ReservationTurn): Promise<string> =>
      turn.record?.state === 'reserved' ? Promise.reject(doubt) : this.#retry(call, turn)
    return this.#parts.store.reservations.turn(call.paid.id, resume).catch(() => Promise.reject(doubt))
  }

  async #verify({ service, paid }: ExactCall): Promise<Verified> {
    const { from } = paid.authorization
    const key = this.#payers.has(from) ? from : 'strangers'
    if (!this.#wastedChecks.take(key)) {
      throw new RpcError(
        codes.busy,
        'too many bad payments were sent; nothing was charged, so try again shortly',
      )
    }
    const verified = await verify(this.#parts, service.listing, paid)
    this.#wastedChecks.giveBack(key)
    this.#payers.set(from, true)
    return verified
  }

  async #retry(call: ExactCall, turn: ReservationTurn): Promise<string> {
    if (turn.record?.call !== call.fingerprint) throw used()
    if (turn.record.state === 'paid') call.tool.meter.calls.replayed++
    return this.#deliver(call, turn)
  }

  async #serve(
    call: ExactCall,
    turn: ReservationTurn,
    verified: Verified,
    sinceBlock: number,
  ): Promise<string> {
    const { authority, exposure, freeFailures, collector } = this.#parts
    const { tool, service, fingerprint } = call
    const { authorization } = call.paid
    const { from, asset, value, nonce } = authorization
    const before = turn.record
    if (before && before.state !== 'reserved') throw before.call === fingerprint ? inUse() : used()
    if (before?.call === fingerprint && !tool.repeatable) {
      // The tool may have had its effect, so a retry gets its answer and not a second run.
      tool.meter.calls.replayed++
      return (await turn.response()) ?? cutShort
    }

    freeFailures.assertLeft(from)
    const admission = await authority.check(call, {
      client: from,
      authorization: { asset, value: `${value}`, nonce },
    })
    const release = exposure.take(authorization, verified.balance)
    try {
      this.#assertWorthItsGas(authorization, verified)
      await admission?.commit()
      const record: Reservation = {
        state: 'reserved',
        authorization,
        serviceId: service.listing.id,
        tool: tool.name,
        call: fingerprint,
        gas: Number(verified.gasLimit),
        sinceBlock,
        failures: 0,
        dueAt: collector.forgetAt(),
      }
      await turn.write(record, null)

      const answer = await this.#run(call)
      if (answer.succeeded) {
        await turn.write({ ...record, state: 'earned', dueAt: Date.now() }, answer.member).catch(unconfirmed)
      } else {
        await (tool.repeatable ? turn.remove() : turn.write(record, answer.member))
        freeFailures.use(from)
        tool.meter.calls.failed++
      }
      admission?.finish(answer)
      return answer.succeeded ? await this.#deliver(call, turn, answer.member) : answer.member
    } finally {
      if (turn.record?.state === 'earned') setTimeout(release, lingerMs).unref()
      else release()
    }
  }

  #assertWorthItsGas({ from, value }: X402.Authorization, { gasUsed, gasPrice }: Verified): void {
    const { small } = this.#parts
    if (small.isWorthItsGas(value, gasUsed, gasPrice) || small.admit(from)) return
    const message =
      'this price is less than the gas to collect it, and the node has taken its fill of such payments'
    throw new RpcError(codes.busy, `${message}; nothing was charged, so wait, or open a session`)
  }

  async #run({ tool, args, control, paid }: ExactCall): Promise<Answer> {
    const { clock, settings } = this.#parts
    const seconds = Number(paid.authorization.validBefore) - landingMarginSeconds - clock.now()
    const expire = (): void =>
      control.abort(
        unpaid(reasons.validBefore, 'the tool outlasted the authorization, and nothing was charged'),
      )
    const timer = seconds < settings.toolTimeoutSeconds ? setTimeout(expire, seconds * 1000) : undefined
    return runTool(tool.tool, args, control, this.#parts).finally(() => clearTimeout(timer))
  }

  async #deliver(
    { paid, control, onPaid }: ExactCall,
    turn: ReservationTurn,
    result?: string,
  ): Promise<string> {
    const { chain, collector, pollMs } = this.#parts
    const deadline = Date.now() + longestWaitMs
    for (let pause = 5; ; pause = Math.min(pause * 2, pollMs / 2)) {
      const progress = await collector
        .advance(paid.id, turn)
        .catch((error: unknown) =>
          error instanceof LostTurnError ? unconfirmed(error) : collector.complain(error),
        )
      if (progress?.state === 'paid') {
        const { from: payer, value } = paid.authorization
        const network = X402.network(chain.deployment.chainId)
        onPaid({ success: true, transaction: progress.txHash, network, payer, amount: `${value}` })
        return result ?? ((await turn.response().catch(unconfirmed)) as string)
      }
      if (progress?.state === 'unpaid') {
        return errorMember(
          unpaid(reasons.failed, `the payment failed, so the result is withheld. ${progress.why}`),
        )
      }
      if (control.reason || Date.now() >= deadline) return errorMember(pending())
      await sleep(pause)
    }
  }
}

function used(): RpcError {
  return unpaid(reasons.used, 'this authorization has been used for another call')
}
