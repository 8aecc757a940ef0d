import pMap from 'p-map'
import { isHeld, type VoucherStore } from '../store/voucher-store.ts'
import type { Settler } from './settler.ts'

export interface Retirement {
  settled: number
  /** What those sessions paid, before fees. */
  amount: bigint
  /** Sessions whose vouchers are still only in the store. Keep its data until there are none. */
  unsettled: bigint[]
  /** x402 payments that are still on their way. Keep the data for these too. */
  uncollected: number
}

/** Closes every session in the store at the operator's word, and waits for the settlements to land. */
export async function settleAll(
  store: VoucherStore,
  settler: Settler,
  timeoutMs: number,
): Promise<Omit<Retirement, 'uncollected'>> {
  const deadline = Date.now() + timeoutMs
  await settler.loaded
  const held: bigint[] = []
  for await (const { session, state } of store.records()) if (state !== 'closed') held.push(session.id)

  const close = (id: bigint): Promise<void> =>
    store.turn(id, async (turn) => {
      const { record } = turn
      if (record && isHeld(record)) await settler.close(turn, record, 'operator')
    })
  await pMap(held, close, { concurrency: 256 })

  const retirement = { settled: 0, amount: 0n, unsettled: [] as bigint[] }
  for (const id of held) {
    const record = await settler.untilClosed(id, Math.max(0, deadline - Date.now()))
    if (record && record.state !== 'closed') retirement.unsettled.push(id)
    else if (record?.session.status === 'settled') {
      retirement.settled++
      retirement.amount += record.session.spent
    }
  }
  return retirement
}
