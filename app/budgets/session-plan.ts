import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Outputs } from '../_trpc/browser.tsx'
import type { Plan } from '../_wallet/plan.ts'
import { closeStep, reclaimStep } from './closing.ts'

type Row = Outputs['budgets']['sessions']['sessions'][number]

export function endingPlan({ id, serviceName, deposit, fromWallet, expired }: Row): Plan {
  const home = fromWallet ? 'your wallet' : 'your smart account'
  const facts = { Service: serviceName, Session: id.toString(), Deposit: Amount.format(deposit) }
  if (expired) {
    return {
      title: 'Reclaim this deposit',
      description: `The session expired unsettled, so all of it goes back to ${home}.`,
      facts,
      confirm: 'Reclaim',
      steps: [reclaimStep(id)],
      done: `${Amount.format(deposit)} is back in ${home}.`,
    }
  }
  return {
    title: 'Close this session',
    description: `The seller is paid for the calls so far, and the rest goes back to ${home}.`,
    facts,
    confirm: 'Close the session',
    steps: [closeStep(id)],
    done: `The session is closed, and what was unspent is back in ${home}.`,
  }
}
