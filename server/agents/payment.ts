import * as z from 'zod'
import type { Receipt } from '../../sdk/client/call.ts'
import { CallError } from '../../sdk/client/call-error.ts'
import { plainText } from '../../sdk/client/plain-text.ts'
import { pause } from '../../sdk/client/timing.ts'
import { codes } from '../../sdk/protocol/RpcError.ts'
import { textOf } from './output.ts'
import type { Purse } from './purse.ts'
import type { CallStep, Offer } from './step-log.ts'

export const longestPreview = 4000
const longestWaitForMoney = 60_000

const refusals = ['budget-exhausted', 'not-allowed', 'price-changed', 'avoided']
const sellersFaults = ['unreachable', 'unanswered', 'bad-answer', 'payment-refused', 'result-lost']
const endedAuthority = z.object({ code: z.enum(['E_REVOKED', 'E_EXPIRED']) })

interface Order {
  runId: string
  step: CallStep
  signal: AbortSignal
  maxDeposit?: bigint
}

/**
 * Makes a step's call, and gives the step as it then stands. The idempotency key is the step's own, so however
 * often this is repeated, and by whichever worker, the call is paid for once.
 */
export async function pay(purse: Purse, order: Order): Promise<{ step: CallStep; isRevoked?: boolean }> {
  const { step } = order
  const ended = (): CallStep['detail'] => ({ ...step.detail, took: Date.now() - step.detail.at })
  try {
    const { result, cost } = await callWhenFunded(purse, order)
    const text = textOf(result)
    const isCut =
      step.detail.isCut || text.length > longestPreview || result.content.some(({ type }) => type !== 'text')
    const detail = result.isError
      ? { problem: `The call failed, and nothing was charged. The seller says: ${plainText(text, 2000)}` }
      : { result: text.slice(0, longestPreview), isCut, wasServed: true }
    const state = result.isError ? 'failed' : 'done'
    return {
      step: { ...step, state, cost, detail: { ...ended(), ...detail }, data: { ...step.data, result } },
    }
  } catch (error) {
    // Without the chain, the call's fate may be open: a later attempt finds it out.
    if (!(error instanceof CallError) || error.code === 'chain-unreachable') throw error
    const { code, message: problem, atRisk, rpc } = error
    // A failure that the buyer's own arguments can cause must not count against the seller.
    const isFault = sellersFaults.includes(code) || rpc?.code === codes.internal
    const detail = { ...ended(), problem, wasServed: isFault ? false : undefined }
    return {
      step: { ...step, state: refusals.includes(code) ? 'refused' : 'failed', cost: atRisk, detail },
      isRevoked: endedAuthority.safeParse(rpc?.data).success,
    }
  }
}

async function callWhenFunded(purse: Purse, { runId, step, signal, maxDeposit }: Order): Promise<Receipt> {
  const { serviceId, name, price } = step.detail.offer as Offer
  const options = {
    idempotencyKey: `${runId}/${step.key}`,
    maxPrice: BigInt(price),
    maxDeposit,
    signal,
    // Asking for progress is what lets a slow tool keep its call alive.
    onProgress(): void {},
  }
  for (let deadline = Date.now() + longestWaitForMoney, isLastTry = false; ; ) {
    try {
      return await purse.client.call(BigInt(serviceId), name, step.data.args, options)
    } catch (error) {
      if (isLastTry || !(error instanceof CallError && error.code === 'budget-exhausted')) throw error
      // A refund may have landed since the refusal, so even with nothing lent out it is tried once more.
      isLastTry = Date.now() > deadline || !(await purse.isLentOut())
      if (!isLastTry) await pause(500, signal)
    }
  }
}
