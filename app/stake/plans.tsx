import type { Address } from 'viem'
import * as Stakes from '../../sdk/chain/Stakes.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Position } from '../../server/stake/router.ts'
import { Hash } from '../_ui/hash.tsx'
import type { Plan } from '../_wallet/plan.ts'
import { sendStep } from '../_wallet/steps.ts'

/** A name is the operator's own claim, so the address goes with it. */
function operatorFacts(address: Address, name: string | null): Plan['facts'] {
  return { Operator: name ?? undefined, Address: <Hash value={address} label="the operator's address" /> }
}

export function delegatePlan(operator: Address, name: string | null, amount: bigint): Plan {
  const money = Amount.format(amount)
  return {
    title: `Delegate ${money}`,
    description: 'The staking contract holds it, not the operator, and nothing is ever slashed.',
    facts: {
      ...operatorFacts(operator, name),
      'Earns from': 'One to two days on',
      'Takes to unbond': 'One day',
    },
    needs: amount,
    confirm: 'Delegate',
    steps: [
      {
        label: `Let the contract take ${money}`,
        run: ({ chain, wallet }) => Token.allow(chain, wallet, chain.deployment.contracts.staking, amount),
      },
      { label: 'Stake it', run: ({ chain, wallet }) => Stakes.add(chain, wallet, operator, amount) },
    ],
    done: `${money} is staked.`,
  }
}

export function claimPlan({ operator, operatorName, claimable }: Position): Plan {
  return {
    title: 'Claim your rewards',
    description: 'They go to your wallet. Your stake stays where it is.',
    facts: { ...operatorFacts(operator, operatorName), 'Rewards so far': Amount.format(claimable) },
    confirm: 'Claim',
    steps: [sendStep('Send the rewards to your wallet', (chain) => Stakes.claimCall(chain, operator))],
    done: 'The rewards are in your wallet.',
  }
}

export function unbondPlan(
  { operator, operatorName, unbonding }: Position,
  amount: bigint,
  isOwn: boolean,
): Plan {
  const warnings = [
    unbonding > 0n && `The ${Amount.format(unbonding)} that you unbonded before starts its wait again.`,
    isOwn && 'If your own stake falls below the minimum, your services leave the catalogue.',
  ]
  return {
    title: `Unbond ${Amount.format(amount)}`,
    description: 'It stops earning now, and you can withdraw it in one day.',
    facts: operatorFacts(operator, operatorName),
    warning: warnings.filter(Boolean).join(' '),
    confirm: 'Unbond',
    steps: [sendStep('Start unbonding', (chain) => Stakes.unbondCall(chain, operator, amount))],
    done: `${Amount.format(amount)} is unbonding. Come back in a day to withdraw it.`,
  }
}

export function withdrawPlan({ operator, operatorName, unbonding }: Position): Plan {
  return {
    title: `Withdraw ${Amount.format(unbonding)}`,
    description: 'It has finished unbonding.',
    facts: operatorFacts(operator, operatorName),
    confirm: 'Withdraw',
    steps: [sendStep('Send it to your wallet', (chain) => Stakes.withdrawCall(chain, operator))],
    done: `${Amount.format(unbonding)} is back in your wallet.`,
  }
}
