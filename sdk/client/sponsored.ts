import type * as Chain from '../chain/Chain.ts'
import * as Facilitator from '../chain/Facilitator.ts'
import { DeclinedError, type Funder } from './funder.ts'

const longestWait = 120_000

/** A funder's writes, on the facilitator's gas. */
export function sponsored(
  chain: Chain.Chain,
  url: string,
  payer: Facilitator.Payer,
): Pick<Funder, 'open' | 'reclaim' | 'rate'> {
  const facilitator = Facilitator.client(chain, { url })
  async function land(sent: Promise<Facilitator.Outcome>): Promise<void> {
    const outcome = await sent.catch((cause: unknown) => {
      throw cause instanceof Facilitator.RefusedError ? new DeclinedError(cause.message, { cause }) : cause
    })
    const { status, reason } = await facilitator.wait(outcome, AbortSignal.timeout(longestWait))
    if (status === 'failed') throw new DeclinedError(reason)
  }
  return {
    open: (order) => land(facilitator.open(payer, order)),
    reclaim: (sessionId) => land(facilitator.reclaim(payer, sessionId)),
    rate: (sessionId, score) => land(facilitator.rate(payer, sessionId, score)),
  }
}
