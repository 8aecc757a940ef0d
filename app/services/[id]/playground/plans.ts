import * as Ratings from '../../../../sdk/chain/Ratings.ts'
import * as Sessions from '../../../../sdk/chain/Sessions.ts'
import * as Amount from '../../../../sdk/protocol/Amount.ts'
import { plural } from '../../../_ui/figures.ts'
import type { Plan } from '../../../_wallet/plan.ts'
import { payingStep, sponsoredStep } from '../../../_wallet/steps.ts'

/** A service at the price that the page shows. */
export interface Offer {
  id: bigint
  name: string
  price: bigint
}

export function depositPlan({ name }: Offer, order: Sessions.Order): Plan {
  const deposit = Amount.format(order.deposit)
  return {
    title: 'Open a session',
    description:
      'You approve one deposit, and calls need no further prompt. What you do not spend comes back when you settle.',
    facts: {
      Service: name,
      'Price of a call': Amount.format(order.maxPrice),
      Deposit: deposit,
      'Enough for': plural(order.deposit / order.maxPrice, 'call'),
    },
    needs: order.deposit,
    confirm: `Deposit ${deposit} and call`,
    steps: [
      payingStep(
        sponsoredStep(
          `Move ${deposit} into the session`,
          (facilitator, signer) => facilitator.open({ signer }, order),
          (chain, signer) => Sessions.gaslessOpenCall(chain, signer, order),
        ),
        ({ chain, wallet }) => Sessions.open(chain, wallet, order),
      ),
    ],
  }
}

export function ratingPlan({ name }: Offer, sessionId: bigint, score: number): Plan {
  return {
    title: 'Rate this session',
    description: 'A rating is public and final, and weighs as much as you paid. It moves no money.',
    facts: { Service: name, Rating: `${score} out of 100` },
    confirm: 'Rate',
    steps: [
      sponsoredStep(
        'Record it on the chain',
        (facilitator, signer) => facilitator.rate({ signer }, sessionId, score),
        (chain) => Ratings.rateCall(chain, sessionId, score),
      ),
    ],
  }
}
