import * as Budgets from '../chain/Budgets.ts'
import type { Budget } from '../client/budget.ts'
import { CallError } from '../client/call-error.ts'
import type { Avoidance } from '../client/ledger.ts'
import { gist, plainText } from '../client/plain-text.ts'
import * as Amount from '../protocol/Amount.ts'
import type * as Market from '../protocol/Market.ts'

export function when(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`
}

/** What the chain and the market's probes say of a tool, which its seller can't word. */
export function facts({ price, rating, payers, latencyMs, failureRate }: Market.Tool): string {
  return [
    price === 0n ? 'Free' : `${Amount.format(price)} a call`,
    rating === null
      ? 'not rated yet'
      : `rated ${Math.round(rating)}/100 (${payers} ${payers === 1 ? 'payer' : 'payers'})`,
    latencyMs === null ? 'speed unknown' : `responds in ${Math.max(1, Math.round(latencyMs))} ms`,
    ...(failureRate ? [`${Math.ceil(failureRate * 100)}% of calls fail`] : []),
  ].join(', ')
}

export function describeTool(tool: Market.Tool): string {
  const quoted = (text: string, longest: number): string => JSON.stringify(plainText(text, longest))
  const words = tool.description?.trim() ? quoted(tool.description, 800) : 'none'
  return `${facts(tool)}. From service ${tool.serviceId}, ${quoted(tool.serviceName, 60)}. The seller's description: ${words}`
}

export function describeBudget(budget: Budget, avoided: Avoidance[], link: string): string {
  const { spent, locked, free, left, held, limits } = budget
  const { format } = Amount
  const ended = limits?.boundBy === 'revocation' || limits?.boundBy === 'expiry'
  return [
    `Spent ${format(spent)}, locked in open sessions ${format(locked)}, free ${format(free)}.`,
    `Calls can spend ${format(left)} more${limits?.boundBy === 'daily cap' ? ' today (UTC)' : ''}.`,
    limits &&
      `The budget is ${format(limits.total)}, at most ${format(limits.dailyCap)} a day and ${format(limits.topPrice)} a call.`,
    limits?.boundBy === 'revocation' && 'Its owner has revoked it.',
    limits?.boundBy === 'expiry' && `It expired on ${when(limits.expiresAt)}.`,
    limits && !ended && limits.expiresAt < Budgets.never * 1000 && `It expires on ${when(limits.expiresAt)}.`,
    limits?.boundBy === 'balance' && "The owner's account holds less than the budget allows.",
    ...held.map(
      ({ serviceId, amount, returnsAt }) =>
        `Service ${serviceId} has not settled and holds ${format(amount)}, which comes back by ${when(returnsAt)}.`,
    ),
    ...avoided.map(
      ({ serviceId, until, reason }) => `Service ${serviceId} is avoided until ${when(until)}: ${reason}.`,
    ),
    limits?.boundBy === 'revocation'
      ? 'Run "farebox connect" for a new budget.'
      : `Its owner can change it at ${link}`,
  ]
    .filter(Boolean)
    .join('\n')
}

export function describeCost(cost: bigint, left: bigint | undefined): string {
  const paid = cost === 0n ? 'Nothing was charged' : `This call cost ${Amount.format(cost)}`
  return left === undefined ? `${paid}.` : `${paid}; ${Amount.format(left)} is left.`
}

/** viem's messages go on to list the request, which helps nobody here. */
export function describeError(error: unknown): string {
  if (error instanceof CallError || (error instanceof Error && !('shortMessage' in error)))
    return error.message
  return `The chain can't be read (${gist(error)}). Try again later.`
}
