import stringify from 'safe-stable-stringify'
import type { Session } from '../../sdk/protocol/Session.ts'
import type { SessionRecord } from '../store/voucher-store.ts'

/**
 * What a record becomes in the light of the chain: the same object when nothing has changed.
 *
 * @param session The chain's session under the record's id, or none if a reorg has removed it.
 */
export function reconcile(
  record: SessionRecord,
  session: Session | undefined,
  seenAtBlock: number,
): SessionRecord {
  if (!session)
    return record.state === 'missing' ? record : { ...record, state: 'missing', activeAt: Date.now() }
  if (!isRedeemableOn(record, session)) return firstRecord(session, seenAtBlock)
  if (record.state !== 'missing' && stringify(session) === stringify(record.session)) return record
  const seen = { ...record, session, seenAtBlock }
  if (session.status !== 'open') return { ...seen, state: 'closed', activeAt: Date.now() }
  // Its buyer has seen it close or vanish, so a session that a reorg opens again serves no more calls.
  return { ...seen, state: record.state === 'open' ? 'open' : 'closing', txHash: undefined }
}

export function firstRecord(session: Session, seenAtBlock: number): SessionRecord {
  const state = session.status === 'open' ? 'open' : 'closed'
  return { session, seenAtBlock, state, served: 0n, revocable: false, activeAt: Date.now() }
}

/** After a reorg, an id can belong to somebody else's session. */
function isRedeemableOn({ session: before, served }: SessionRecord, after: Session): boolean {
  const terms = ['client', 'signer', 'operator', 'serviceId', 'asset', 'deposit'] as const
  return terms.every((term) => before[term] === after[term]) && served <= after.deposit
}
