import type { Address, Hex } from 'viem'
import type { Session, Status } from '../../sdk/protocol/Session.ts'
import type { SessionRecord } from './voucher-store.ts'

// Records are stored as JSON arrays, since field names would be a third of a store, and every call writes one.

/** A session as the chain showed it. */
export type Terms = [
  id: string,
  status: Status,
  client: Address,
  signer: Address,
  operator: Address,
  serviceId: string,
  asset: Address,
  price: string,
  deposit: string,
  spent: string,
  protocolFeeBps: number,
  delegatorShareBps: number,
  expiresAt: number,
  delegationId: Hex | null,
]

/** The part of a record that calls change. */
export type Progress = [
  state: SessionRecord['state'],
  served: string,
  signature: Hex | null,
  activeAt: number,
  seenAtBlock: number,
  lastCall: string | null,
  seldom: Pick<SessionRecord, 'closeWhenIdle' | 'askedBy' | 'txHash'> & { revocable?: true },
]

export function encodeTerms(session: Session): Terms {
  return [
    `${session.id}`,
    session.status,
    session.client,
    session.signer,
    session.operator,
    `${session.serviceId}`,
    session.asset,
    `${session.price}`,
    `${session.deposit}`,
    `${session.spent}`,
    session.protocolFeeBps,
    session.delegatorShareBps,
    session.expiresAt,
    session.delegationId ?? null,
  ]
}

export function encodeProgress(record: SessionRecord): Progress {
  const { state, served, signature = null, activeAt, seenAtBlock, lastCall = null } = record
  const { closeWhenIdle, askedBy, txHash, revocable } = record
  const seldom = { closeWhenIdle, askedBy, txHash, revocable: revocable || undefined }
  return [state, `${served}`, signature, activeAt, seenAtBlock, lastCall, seldom]
}

export function decodeRecord(terms: Terms, progress: Progress): SessionRecord {
  const [id, status, client, signer, operator, serviceId, asset, price, deposit, spent, ...rest] = terms
  const [protocolFeeBps, delegatorShareBps, expiresAt, delegationId] = rest
  const [state, served, signature, activeAt, seenAtBlock, lastCall, seldom] = progress
  return {
    session: {
      id: BigInt(id),
      status,
      client,
      signer,
      operator,
      serviceId: BigInt(serviceId),
      asset,
      price: BigInt(price),
      deposit: BigInt(deposit),
      spent: BigInt(spent),
      protocolFeeBps,
      delegatorShareBps,
      expiresAt,
      delegationId: delegationId ?? undefined,
    },
    seenAtBlock,
    state,
    served: BigInt(served),
    signature: signature ?? undefined,
    revocable: seldom.revocable ?? false,
    activeAt,
    lastCall: lastCall ?? undefined,
    closeWhenIdle: seldom.closeWhenIdle,
    askedBy: seldom.askedBy,
    txHash: seldom.txHash,
  }
}
