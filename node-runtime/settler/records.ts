import { EventEmitter } from 'node:events'
import type { Hex } from 'viem'
import type { Chain } from '../../sdk/chain/Chain.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Follower } from '../chain/follower.ts'
import { reconcile } from '../chain/reconcile.ts'
import type { Logger } from '../log.ts'
import type { Metrics } from '../metrics.ts'
import type { SessionRecord, VoucherStore } from '../store/voucher-store.ts'

export interface RecordParts {
  chain: Chain
  store: VoucherStore
  follower: Follower
  metrics: Metrics
  log: Logger
}

/** Brings stored records into line with the chain. It is the only way that a record becomes `closed`. */
export class Records extends EventEmitter<{ change: [SessionRecord] }> {
  readonly #parts: RecordParts

  constructor(parts: RecordParts) {
    super()
    this.#parts = parts
  }

  /** @param txHash The transaction that closed the session, when an event has named it. */
  async refresh(id: bigint, txHash?: Hex): Promise<SessionRecord | undefined> {
    const { chain, store, follower } = this.#parts
    const stored = await store.read(id)
    if (!stored) return undefined
    if (txHash && stored.txHash === txHash && stored.state === 'closed') return this.#tell(stored)
    // A long call may hold the turn, so it is not waited for unless something has changed.
    if (!txHash && reconcile(stored, await Sessions.get(chain, id), follower.head) === stored) return stored
    return store.turn(id, async (turn) => {
      const before = turn.record
      if (!before) return undefined
      let after = reconcile(before, await Sessions.get(chain, id), follower.head)
      if (txHash && after.state === 'closed' && after.txHash !== txHash) after = { ...after, txHash }
      if (after !== before) {
        await turn.write(after, after.lastCall ? undefined : null)
        this.#report(before, after)
      }
      return this.#tell(after)
    })
  }

  /** Also when nothing changed, as another replica may have made the change that requests here wait for. */
  #tell(record: SessionRecord): SessionRecord {
    this.emit('change', record)
    return record
  }

  #report(before: SessionRecord, after: SessionRecord): void {
    const { log, metrics } = this.#parts
    const { id, status, spent } = after.session
    const sessionId = `${id}`
    if (before.state === 'closed' && after.state === 'closed') return
    if (after.state === 'closed' && status === 'settled') {
      metrics.settled.inc()
      metrics.settledUnits.inc(Number(spent))
      log.info({ sessionId, amount: Amount.format(spent), txHash: after.txHash }, 'session settled')
    } else if (after.state !== 'closed') {
      log.warn({ sessionId, was: before.state, now: after.state }, 'a reorg changed a session')
    }
    const lost = before.served - (after.state === 'closed' ? spent : after.served)
    if (lost <= 0n) return
    metrics.lostUnits.inc(Number(lost))
    log.error({ sessionId, status, lost: Amount.format(lost) }, 'a session ended for less than it was served')
  }
}
