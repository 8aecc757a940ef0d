import type * as Budgets from '../../sdk/chain/Budgets.ts'
import type { Stamper } from '../../sdk/client/stamper.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type * as Market from '../../sdk/protocol/Market.ts'
import type { Spec } from './spec.ts'

export interface Bounds {
  limits: Budgets.Limits
  stamper: Stamper | undefined
  /** What the run's cap has left. */
  left: bigint
}

/** Why a run may not call a tool, whatever its planner wants. */
export function refusalOf(tool: Market.Tool, { limits, stamper, left }: Bounds): string | undefined {
  const price = Amount.format(tool.price)
  if (stamper && !stamper.admits(tool.endpoint, tool.name)) return "It is outside the agent's delegation."
  if (limits.services.length > 0 && !limits.services.includes(tool.serviceId))
    return `The budget doesn't cover service ${tool.serviceId}.`
  if (tool.price > limits.maxPrice)
    return `It costs ${price}, above the budget's top price of ${Amount.format(limits.maxPrice)}.`
  if (tool.price > left) return `It costs ${price}, and ${Amount.format(left)} is left of the run's cap.`
  return undefined
}

/** Why the owner must approve a call first. `agreed` is the price at which they chose its tool. */
export function questionOf({ price }: Market.Tool, { askAbove }: Spec, agreed?: bigint): string | undefined {
  if (agreed !== undefined && price > agreed)
    return `Its price has risen from ${Amount.format(agreed)} to ${Amount.format(price)} since you chose it.`
  if (askAbove !== undefined && price > askAbove)
    return `It costs ${Amount.format(price)}, and the agent must ask above ${Amount.format(askAbove)}.`
  return undefined
}
