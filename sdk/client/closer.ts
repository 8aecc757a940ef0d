import * as Chain from '../chain/Chain.ts'
import * as Sessions from '../chain/Sessions.ts'
import * as Service from '../protocol/Service.ts'
import * as Voucher from '../protocol/Voucher.ts'
import * as Wire from '../protocol/Wire.ts'
import { avoid } from './avoidance.ts'
import type { Context } from './context.ts'
import { exchange } from './exchange.ts'
import { DeclinedError } from './funder.ts'
import { isBusy, isClosed, type SessionRecord } from './ledger.ts'
import { score } from './score.ts'
import { minute, pause } from './timing.ts'

/**
 * Brings a record up to date with the chain. Resolves to `undefined` for a session that the chain doesn't
 * have, as after a reorg or a local chain's reset.
 */
export async function observe(context: Context, record: SessionRecord): Promise<SessionRecord | undefined> {
  const { chain, ledger, funder } = context
  if (isClosed(record)) return record
  const session = await Sessions.get(chain, record.id)
  // Not by its expiry, which moves when a reorg mines the same opening in another block.
  const isOurs =
    session?.client === funder.client &&
    session.signer === context.signer.address &&
    session.serviceId === record.serviceId &&
    session.deposit === record.deposit
  if (!isOurs) {
    // A lagging RPC looks the same, so the record is kept for a while.
    if (record.usedAt < Date.now() - 30 * minute) await ledger.sessions.update(record.id, () => undefined)
    return undefined
  }
  const { status, spent } = session
  const expiresAt = session.expiresAt * 1000
  if (status === 'open')
    return expiresAt === record.expiresAt ? record : ledger.sessions.amend(record.id, () => ({ expiresAt }))
  const closed = await ledger.sessions.amend(record.id, (now) =>
    isClosed(now) ? undefined : { state: status, spent },
  )
  // A call that is still waiting, or whose process died, may have been served in good faith.
  if (closed && spent > closed.total && !closed.pending?.until && !closed.doubted) {
    await avoid(ledger, closed.serviceId, 'cheating', 'it charged for a result that it never delivered')
  }
  return closed ?? ledger.sessions.get(record.id)
}

/** Takes an idle session out of use and has its node settle it. It stays `closing` if the node won't. */
export async function settle(context: Context, id: bigint): Promise<SessionRecord | undefined> {
  const { ledger, timing } = context
  const marked = await ledger.sessions.amend(id, (record) =>
    record.state === 'open' && !isBusy(record) ? { state: 'closing' } : undefined,
  )
  let record = marked ?? (await ledger.sessions.get(id))
  if (record?.state !== 'closing') return record
  record = await observe(context, record)
  if (record?.state !== 'closing') return record

  const now = Date.now()
  const first = record.asked?.first ?? now
  // A node that has had its time must not hold up every later attempt to free money.
  if (now > first + timing.settle && now < (record.asked?.last ?? 0) + 3 * timing.settle) return record
  record = await ledger.sessions.amend(id, () => ({ asked: { first, last: now } }))
  if (!record) return undefined
  const heard = await ask(context, record)
  for (let wait = 20; ; wait = Math.min(1000, wait * 2)) {
    record = await observe(context, record)
    if (record?.state !== 'closing' || !heard || Date.now() > first + timing.settle) break
    await pause(wait)
  }
  if (heard && record?.state === 'settled' && !record.txHash) await ask(context, record)
  return record && ledger.sessions.get(id)
}

/** Sends a request to close, which unlike a voucher commits to no amount. Resolves to whether it was heard. */
async function ask(context: Context, record: SessionRecord): Promise<boolean> {
  const { listing, fetch, signer, domain, ledger, timing } = context
  const signature = await signer.signTypedData(Voucher.closeRequest(domain, record.id))
  const { endpoint } = await listing(record.serviceId)
  let answer: unknown
  try {
    answer = await exchange(fetch, {
      url: Service.route(endpoint, 'settle'),
      body: { sessionId: record.id.toString(), signature },
      silence: timing.settle,
    })
  } catch {
    return false
  }
  const settled = Wire.settleResponse.safeParse(answer).data
  if (settled && 'txHash' in settled && /^0x[0-9a-f]{64}$/i.test(settled.txHash)) {
    await ledger.sessions.amend(record.id, () => ({ txHash: settled.txHash }))
  }
  return settled !== undefined
}

/** Takes back the deposit of a session that expired unsettled. The caller holds the turn. */
export async function reclaim(context: Context, record: SessionRecord): Promise<SessionRecord | undefined> {
  if (record.state !== 'closing' || (await Chain.now(context.chain)) * 1000 < record.expiresAt) return record
  const seen = await observe(context, record)
  if (seen?.state !== 'closing') return seen
  await context.funder.reclaim(record.id)
  return observe(context, record)
}

/** Rates a closed session that paid for something. The caller holds the turn. */
export async function finish({ funder, ledger, rates }: Context, id: bigint): Promise<void> {
  const record = await ledger.sessions.get(id)
  if (!record || record.finished || !isClosed(record)) return
  let rating = record.score
  if (rates && record.spent && !record.doubted && rating === undefined) {
    try {
      const earned = score({ ...record, results: Number(record.total / record.price) })
      await funder.rate(id, earned)
      rating = earned
    } catch (error) {
      // It was rated just before a crash, or the key has ended. Asking again would change neither.
      if (!(error instanceof DeclinedError)) throw error
    }
  }
  await ledger.sessions.amend(id, () => ({ finished: true, score: rating }))
}
