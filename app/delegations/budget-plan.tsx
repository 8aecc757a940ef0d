import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Site } from '../_shell/site.tsx'
import type { Plan } from '../_wallet/plan.ts'
import type { Step } from '../_wallet/steps.ts'
import { closeKeySessionsStep } from '../budgets/closing.ts'
import { mostServices } from '../budgets/limits-form.tsx'
import { editPlan, grantPlan } from '../budgets/plans.tsx'
import type { BudgetChoice } from './budget-fields.tsx'
import type { Grant } from './grant.ts'
import { keepInAccount } from './shelf.ts'
import { only } from './wording.ts'

/** When every scope names a listed service, the chain can hold the key to those too. */
function servicesOf({ chain, services }: Grant): bigint[] {
  const isListed = chain.leaf.scopes.every(
    (scope) =>
      scope.name !== 'mcp:invoke' || services.some(({ endpoint }) => endpoint === only(scope, 'server')),
  )
  return isListed && services.length <= mostServices ? services.map(({ id }) => BigInt(id)) : []
}

/** Grants a key a budget that pays only under this delegation, and ends when it does. */
export function budgetPlan(site: Site, grant: Grant, { key, before, ...amounts }: BudgetChoice): Plan {
  const { root, leaf } = grant.chain
  const limits = {
    ...amounts,
    expiresAt: Math.floor(leaf.expiresAt / 1000),
    services: servicesOf(grant),
    delegationId: `0x${root.id}` as const,
  }
  const choice = { name: grant.name || (before?.name ?? ''), limits }
  const plan = before ? editPlan(before, choice) : grantPlan(key, choice)
  const leave: Step = {
    label: 'Leave the delegation here for the agent to fetch',
    run: () => keepInAccount(site, grant, { key }),
  }
  return {
    ...plan,
    ...(before && { title: 'Put this budget under the delegation' }),
    // A session keeps the terms that it opened with, so an older one would escape the scopes.
    steps: [leave, ...plan.steps, ...(before ? [closeKeySessionsStep(key)] : [])],
    done: `The agent can spend up to ${Amount.format(limits.budget)}, only under this delegation. It fetches the delegation by itself.`,
  }
}
