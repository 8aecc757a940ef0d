import type { Address, Hex } from 'viem'
import * as z from 'zod'
import * as Wire from '../../sdk/protocol/Wire.ts'
import type { SessionLookup } from '../chain/session-lookup.ts'
import type { Signatures } from '../chain/signatures.ts'
import { HttpError } from '../http/messages.ts'
import type { Settings } from '../settings.ts'
import type { SessionRecord, VoucherStore } from '../store/voucher-store.ts'
import { voucherOf } from './batches.ts'
import type { Settler } from './settler.ts'

export interface SettleParts {
  operator: Address
  serves(serviceId: bigint): boolean
  store: VoucherStore
  sessions: SessionLookup
  signatures: Signatures
  settler: Settler
  settings: Settings
}

export type SettleAnswer = z.input<typeof Wire.settleResponse>

/** What a request has shown: a right to close at any total, or only while the served total is this one. */
type Proof = 'any total' | bigint | undefined

const queued = { queued: true } as const

/** Answers `POST /settle`. Only the operator and the payer may cut a session off; anyone else waits for idle. */
export async function requestSettlement(
  parts: SettleParts,
  body: unknown,
  isOperator: boolean,
): Promise<SettleAnswer> {
  const { store, settler, settings } = parts
  const request = Wire.settleRequest.safeParse(body)
  if (!request.success)
    throw new HttpError(400, `expected {sessionId, signature?}: ${z.prettifyError(request.error)}`)
  const { sessionId: id, signature } = request.data
  const noVoucher = new HttpError(400, `this node holds no voucher for session ${id}`)

  const stored = await store.read(id)
  const isStored = stored !== undefined && stored.state !== 'missing'
  const known = isStored ? stored : isOperator || signature ? await lookUp(parts, id, stored) : undefined
  if (!known) throw noVoucher
  if (known.state === 'closed') return answer(known)

  const proof = isOperator ? 'any total' : signature && (await judge(parts, known, signature))
  if (proof === undefined && known.served === 0n) throw noVoucher
  if (proof === undefined && (known.closeWhenIdle || known.state === 'closing')) return queued

  const isClosing = await store.turn(id, async (turn) => {
    const record = turn.record && turn.record.state !== 'missing' ? turn.record : known
    if (proof === 'any total' || proof === record.served) {
      await settler.close(turn, record, isOperator ? 'operator' : 'payer')
      return true
    }
    if (record.state === 'open' && !record.closeWhenIdle) {
      const flagged = { ...record, closeWhenIdle: true }
      await turn.write(flagged)
      settler.watch(flagged)
    }
    return false
  })
  const latest = isClosing ? await settler.untilClosed(id, settings.settleWaitSeconds * 1000) : undefined
  return latest?.state === 'closed' ? answer(latest) : queued
}

function answer({ session, txHash }: SessionRecord): SettleAnswer {
  if (session.status === 'settled' && txHash) return { txHash, cumulativeAmount: `${session.spent}` }
  throw new HttpError(400, `session ${session.id} is already ${session.status}`)
}

/** Another of the operator's nodes may hold a voucher for a service that this one doesn't serve. */
async function lookUp(
  parts: SettleParts,
  id: bigint,
  missing?: SessionRecord,
): Promise<SessionRecord | undefined> {
  const record = await parts.sessions.find(id, missing).catch(unreachable)
  return record?.session.operator === parts.operator && parts.serves(record.session.serviceId)
    ? record
    : undefined
}

async function judge({ signatures }: SettleParts, record: SessionRecord, signature: Hex): Promise<Proof> {
  try {
    const verdict = await signatures.judgeVoucher(record.session, { ...voucherOf(record), signature })
    if (verdict === 'pinned' || verdict === 'revocable') return record.served
    return (await signatures.isCloseRequest(record.session, signature)) ? 'any total' : undefined
  } catch {
    return unreachable()
  }
}

function unreachable(): never {
  throw new HttpError(503, 'the chain could not be asked; nothing changed, so try again')
}
