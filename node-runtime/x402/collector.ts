import pMap from 'p-map'
import type { Address, Hex } from 'viem'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import type { Sender } from '../../sdk/chain/Sender.ts'
import * as Tills from '../../sdk/chain/Tills.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { Allowance } from '../allowance.ts'
import type { ChainClock } from '../chain/clock.ts'
import type { Logger } from '../log.ts'
import type { Metrics } from '../metrics.ts'
import type { Settings } from '../settings.ts'
import type { Reservation, ReservationTurn } from '../store/reservations.ts'
import { TooManyWaitingError } from '../store/turns.ts'
import type { VoucherStore } from '../store/voucher-store.ts'
import type { Exposure } from './exposure.ts'

export interface CollectorParts {
  chain: Chain
  hotKey: { address: Address }
  store: VoucherStore
  sender: Sender
  exposure: Exposure
  clock: ChainClock
  metrics: Metrics
  settings: Settings
  log: Logger
}

export type Progress =
  { state: 'pending' } | { state: 'paid'; txHash: Hex } | { state: 'unpaid'; why: string }

/** Takes the payments of tools that have succeeded. Any process may take any step again, after any crash. */
export class Collector {
  readonly #parts: CollectorParts
  readonly #complaints = new Allowance(1, 60_000)

  constructor(parts: CollectorParts) {
    this.#parts = parts
  }

  /** Sends the payment if it isn't on its way, and reports how it stands. A rejection says nothing about it. */
  async advance(id: string, turn: ReservationTurn): Promise<Progress> {
    const { chain, sender, hotKey, exposure } = this.#parts
    const record = turn.record as Reservation
    if (record.txHash) return { state: 'paid', txHash: record.txHash }
    const key = `x402:${id}:${record.failures}`
    let outcome = await sender.outcome(key)

    if (outcome.status === 'unknown') {
      // A retry's transaction can be made to fail too, and costs the same gas.
      if (record.state === 'unpaid' && !exposure.trusts(record.authorization.from)) {
        return this.#explain(turn, record, 'Too many payments have fallen through. Try again later.')
      }
      const call = {
        ...Tills.collectCall(chain, record.serviceId, record.authorization),
        gas: BigInt(record.gas),
      }
      try {
        await chain.client.call({ ...call, account: hotKey.address })
      } catch (error) {
        const revert = Reverts.find(error)
        if (!revert) throw error
        return this.#explain(turn, record, revert.message)
      }
      if (record.state === 'unpaid') await turn.write({ ...record, state: 'earned', dueAt: Date.now() })
      await sender.send({ key, ...call })
      outcome = await sender.outcome(key)
    }

    if (outcome.status !== 'landed') return { state: 'pending' }
    if (outcome.receipt.status === 'success') return this.#paid(turn, record, outcome.hash)
    return this.#explain(turn, turn.record as Reservation, `Transaction ${outcome.hash} reverted.`)
  }

  /** Goes on with payments that no request waits for, and forgets old records. Gives how many are on their way. */
  async review(): Promise<number> {
    const { reservations } = this.#parts.store
    const isOnItsWay = (id: string): Promise<boolean> =>
      reservations
        .turn(
          id,
          async (turn) => {
            const { record } = turn
            if (record?.state === 'earned') return (await this.advance(id, turn)).state === 'pending'
            if (record && record.dueAt <= Date.now()) await turn.remove()
            return false
          },
          0,
        )
        .catch((error: unknown) => {
          if (!(error instanceof TooManyWaitingError)) this.complain(error)
          return true
        })
    const due = await reservations.due(Date.now())
    return (await pMap(due, isOnItsWay, { concurrency: 8 })).filter(Boolean).length
  }

  /** An outage is logged once a minute, not at every try. */
  complain(error: unknown): void {
    if (!this.#complaints.has('')) return
    this.#complaints.use('')
    this.#parts.log.warn({ err: error }, 'an x402 payment could not be collected and will be tried again')
  }

  /** The chain refuses our transaction. Either someone else has sent the payment, or there is none. */
  async #explain(turn: ReservationTurn, record: Reservation, why: string): Promise<Progress> {
    const { chain, exposure, clock, metrics, log } = this.#parts
    const { authorization, sinceBlock, serviceId, tool, failures } = record
    const txHash = await Tills.findPayment(chain, authorization, BigInt(sinceBlock))
    if (txHash) return this.#paid(turn, record, txHash)
    if (record.state === 'earned') {
      await turn.write({ ...record, state: 'unpaid', failures: failures + 1, dueAt: this.forgetAt() })
      // Running out of time is the node's doing or the chain's, not the payer's.
      if (clock.now() < Number(authorization.validBefore)) exposure.lapsed(authorization.from)
      metrics.meter(`${serviceId}`, tool).calls.failed++
      const amount = Amount.format(authorization.value)
      log.warn(
        { payer: authorization.from, amount, why },
        'an x402 payment fell through; its result is withheld',
      )
    }
    return { state: 'unpaid', why }
  }

  async #paid(turn: ReservationTurn, record: Reservation, txHash: Hex): Promise<Progress> {
    const { exposure, metrics } = this.#parts
    const { from, value } = record.authorization
    await turn.write({ ...record, state: 'paid', txHash, dueAt: this.forgetAt() })
    exposure.paid(from)
    const meter = metrics.meter(`${record.serviceId}`, record.tool)
    meter.calls.served++
    meter.charged += value
    metrics.collectedUnits.inc(Number(value))
    return { state: 'paid', txHash }
  }

  /** For a record that is written now. */
  forgetAt(): number {
    return Date.now() + Math.ceil(this.#parts.settings.keepClosedSeconds * 1000)
  }
}
