import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Deployment } from '../../sdk/protocol/Deployment.ts'
import type { SessionFacts } from '../../server/delegations/money.ts'
import type { Tone } from '../_ui/badge.tsx'
import type { Call } from './happening.ts'

export interface Settlement {
  tone: Tone
  status: string
  explanation: string
  /** Only when the chain bears out that the voucher is this session's. */
  session?: SessionFacts
  cost?: bigint
}

export function isOnChain(
  { chainId, contracts }: Deployment,
  voucher: NonNullable<Call['voucher']>,
): boolean {
  return (
    voucher.chainId === chainId &&
    voucher.paymentManager.toLowerCase() === contracts.paymentManager.toLowerCase()
  )
}

/** What became of a call's voucher. A log can name any session, so the session's own terms must agree. */
export function settlementOf(
  deployment: Deployment,
  { voucher, outcome, rootId }: Pick<Call, 'voucher' | 'outcome'> & { rootId?: string },
  session: SessionFacts | undefined,
): Settlement {
  const say = (tone: Tone, status: string, explanation: string): Settlement => ({ tone, status, explanation })
  if (outcome === 'failed') return say('neutral', 'No charge', 'The tool failed, and a failure is free.')
  if (!voucher) return say('neutral', 'No voucher', 'The record holds no payment.')
  if (!isOnChain(deployment, voucher)) {
    return say('neutral', 'Other market', `It is for other contracts, on chain ${voucher.chainId}.`)
  }
  if (!session)
    return say('neutral', 'Not indexed', `This marketplace has not seen session ${voucher.sessionId}.`)
  if (voucher.signer && voucher.signer.toLowerCase() !== session.signer.toLowerCase()) {
    return say('bad', 'Not its session', `Session ${session.id} has another signer.`)
  }
  if (session.delegationId && session.delegationId !== `0x${rootId}`) {
    return say('bad', 'Not its session', `Session ${session.id} was opened under another delegation.`)
  }
  const known = { session, cost: session.price }
  if (session.status === 'open') {
    return {
      ...say('warn', 'Not settled yet', 'The node redeems the last voucher when the session closes.'),
      ...known,
    }
  }
  if (session.spent >= voucher.cumulativeAmount) {
    const [spent, refund] = [session.spent, session.deposit - session.spent].map(Amount.format)
    return {
      ...say('good', 'Settled', `The session paid ${spent} in all, and refunded ${refund}.`),
      ...known,
    }
  }
  const how = session.status === 'reclaimed' ? 'was reclaimed' : `settled at ${Amount.format(session.spent)}`
  return { ...say('neutral', 'Never paid', `The session ${how}, without this voucher.`), session }
}
