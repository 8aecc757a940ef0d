import type { ReactNode } from 'react'
import type { Address } from 'viem'
import * as Accounts from '../../sdk/chain/Accounts.ts'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { KeyBudget } from '../../server/budgets/keys.ts'
import { rpc } from '../_trpc/browser.tsx'
import { plural } from '../_ui/figures.ts'
import { Hash } from '../_ui/hash.tsx'
import type { Plan } from '../_wallet/plan.ts'
import { payingStep, type Step, sendStep, sponsoredStep } from '../_wallet/steps.ts'
import { closeKeySessionsStep } from './closing.ts'
import { limitFacts } from './limit-facts.tsx'
import type { Choice } from './limits-form.tsx'

function keyFacts(key: Address, name: string | undefined): Record<string, ReactNode> {
  return { Name: name || undefined, Key: <Hash value={key} label="the key's address" /> }
}

function nameStep(key: Address, name: string): Step {
  return { label: 'Save its name', run: () => rpc.budgets.nameKey.mutate({ key, name }) }
}

function limitsOf({ limits }: Choice): Budgets.Limits {
  return { ...limits, expiresAt: Math.min(limits.expiresAt, Budgets.never) }
}

export function grantPlan(key: Address, choice: Choice): Plan {
  const [{ name }, limits] = [choice, limitsOf(choice)]
  const budget = Amount.format(limits.budget)
  return {
    title: `Give this agent ${budget}`,
    description:
      'The money moves from your wallet into your own smart account. You can withdraw what is unspent at any time.',
    facts: { ...keyFacts(key, name), ...limitFacts(limits) },
    warning: `Whoever holds this key can spend up to ${budget}. Go on only if you asked for it yourself.`,
    needs: limits.budget,
    confirm: 'Approve the budget',
    steps: [
      payingStep(
        sponsoredStep(
          `Move ${budget} and grant the key`,
          (facilitator, owner) => facilitator.grant(owner, key, limits),
          (chain, owner) => Accounts.fundAndGrantCall(chain, owner, key, limits),
        ),
        ({ chain, wallet }) => Accounts.fundAndGrant(chain, wallet, limits.budget, { key, limits }),
      ),
      ...(name.trim() ? [nameStep(key, name)] : []),
    ],
    done: `The agent can now spend up to ${budget}.`,
  }
}

/** As the account does it: a daily cap that was the whole budget stays the whole budget. */
function afterTopUp(limits: Budgets.Limits, amount: bigint): Budgets.Limits {
  const budget = limits.budget + amount
  return { ...limits, budget, dailyCap: limits.dailyCap === limits.budget ? budget : limits.dailyCap }
}

function topUpStep({ key, limits }: KeyBudget, amount: bigint): Step {
  return payingStep(
    sponsoredStep(
      `Move ${Amount.format(amount)} and raise the budget`,
      (facilitator, owner) => facilitator.topUp(owner, key, amount),
      (chain, owner) => Accounts.topUpCall(chain, owner, key, amount),
    ),
    ({ chain, wallet }) =>
      Accounts.fundAndGrant(chain, wallet, amount, { key, limits: afterTopUp(limits, amount) }),
  )
}

export function topUpPlan(budget: KeyBudget, amount: bigint): Plan {
  const { key, name, limits } = budget
  const after = afterTopUp(limits, amount)
  return {
    title: `Top up by ${Amount.format(amount)}`,
    description:
      "The money moves from your wallet into your smart account, and the key's budget rises by as much.",
    facts: { ...keyFacts(key, name), ...limitFacts(after) },
    needs: amount,
    confirm: 'Top up',
    steps: [topUpStep(budget, amount)],
    done: `The budget is now ${Amount.format(after.budget)}.`,
  }
}

/** A rise in the budget is paid in, so that the key can really spend it. */
export function editPlan(before: KeyBudget, choice: Choice): Plan {
  const [{ name }, limits] = [choice, limitsOf(choice)]
  const { key, spent, locked, expired } = before
  const rise = !expired && limits.budget > before.limits.budget ? limits.budget - before.limits.budget : 0n
  const raised = afterTopUp(before.limits, rise)
  const fields = Object.keys(limits) as (keyof Budgets.Limits)[]
  const change = sponsoredStep(
    'Set the new limits',
    (facilitator, owner) => facilitator.setLimits(owner, key, limits),
    async (chain, owner) => Accounts.grantCall(await Budgets.accountOf(chain, owner.address), key, limits),
  )
  return {
    title: 'Change this budget',
    description: `${rise > 0n ? `${Amount.format(rise)} moves from your wallet into your smart account.` : 'No money moves.'} The ${Amount.format(spent + locked)} that the key has spent or locked still counts.`,
    facts: { ...keyFacts(key, name), ...limitFacts(limits) },
    needs: rise,
    confirm: 'Save',
    steps: [
      ...(rise > 0n ? [topUpStep(before, rise)] : []),
      ...(fields.every((field) => String(limits[field]) === String(raised[field])) ? [] : [change]),
      nameStep(key, name),
    ],
    done: 'The changes are in force.',
  }
}

export function revokeKeyStep(key: Address): Step {
  return sponsoredStep(
    'Revoke the key',
    (facilitator, owner) => facilitator.revoke(owner, key),
    async (chain, owner) => Accounts.revokeCall(await Budgets.accountOf(chain, owner.address), key),
  )
}

export function revokePlan({ key, name, locked, open }: KeyBudget): Plan {
  return {
    title: 'Revoke this key',
    description: 'It can never open a session again. What it has not spent stays in your smart account.',
    facts: { ...keyFacts(key, name), 'In open sessions': Amount.format(locked) },
    warning:
      open.length > 0
        ? `It can spend what is in its ${plural(open.length, 'open session')} until each is closed.`
        : undefined,
    confirm: 'Revoke',
    steps: [revokeKeyStep(key), closeKeySessionsStep(key)],
    done: 'The key is revoked, and it has no open session.',
  }
}

export function fundPlan(account: Address, amount: bigint): Plan {
  return {
    title: `Add ${Amount.format(amount)}`,
    description: "This raises no key's budget. It lets keys spend the budgets that they already have.",
    facts: {
      From: 'Your wallet',
      'To your smart account': <Hash value={account} label="the account's address" />,
    },
    needs: amount,
    confirm: 'Add funds',
    steps: [sendStep(`Send ${Amount.format(amount)}`, (chain) => Token.transferCall(chain, account, amount))],
    done: `${Amount.format(amount)} is in your smart account.`,
  }
}

export function withdrawPlan(account: Address, amount: bigint): Plan {
  return {
    title: `Withdraw ${Amount.format(amount)}`,
    description: 'Your keys keep their limits, but can spend only what is left in the account.',
    facts: {
      'From your smart account': <Hash value={account} label="the account's address" />,
      To: 'Your wallet',
    },
    confirm: 'Withdraw',
    steps: [
      sponsoredStep(
        `Send ${Amount.format(amount)} to your wallet`,
        (facilitator, owner) => facilitator.withdraw(owner, amount),
        (chain) => Accounts.withdrawCall(chain, account, amount),
      ),
    ],
    done: `${Amount.format(amount)} is back in your wallet.`,
  }
}
