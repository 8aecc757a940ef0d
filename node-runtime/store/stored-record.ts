import type { Session } from '../../sdk/protocol/Session.ts'
import type { Stored } from './database.ts'
import type { SessionRecord } from './voucher-store.ts'

/** The part of a record that calls change, as JSON can hold it. */
export type Progress = Stored<Omit<SessionRecord, 'session'>>

// Fields are spelled out here, as spreading a record costs more than parsing it.

export function decodeRecord(session: Stored<Session>, progress: Progress): SessionRecord {
  const { seenAtBlock, state, served, signature, revocable, activeAt, lastCall, closeWhenIdle } = progress
  return {
    session: decodeSession(session),
    seenAtBlock,
    state,
    served: BigInt(served),
    signature,
    revocable,
    activeAt,
    lastCall,
    closeWhenIdle,
    askedBy: progress.askedBy,
    txHash: progress.txHash,
  }
}

export function encodeProgress(record: SessionRecord): Progress {
  const { seenAtBlock, state, served, signature, revocable, activeAt, lastCall, closeWhenIdle, txHash } =
    record
  return {
    seenAtBlock,
    state,
    served: `${served}`,
    signature,
    revocable,
    activeAt,
    lastCall,
    closeWhenIdle,
    askedBy: record.askedBy,
    txHash,
  }
}

export function encodeSession(session: Session): Stored<Session> {
  const { id, serviceId, price, deposit, spent } = session
  return {
    ...session,
    id: `${id}`,
    serviceId: `${serviceId}`,
    price: `${price}`,
    deposit: `${deposit}`,
    spent: `${spent}`,
  }
}

function decodeSession(stored: Stored<Session>): Session {
  const { id, serviceId, price, deposit, spent } = stored
  return {
    ...stored,
    id: BigInt(id),
    serviceId: BigInt(serviceId),
    price: BigInt(price),
    deposit: BigInt(deposit),
    spent: BigInt(spent),
  }
}
