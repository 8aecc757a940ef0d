import { type Address, getAddress, type Hex } from 'viem'
import * as Budgets from '../chain/Budgets.ts'
import * as Chain from '../chain/Chain.ts'
import * as Keys from '../chain/Keys.ts'
import { type Crypto, portable } from '../protocol/Crypto.ts'
import type { Deployment } from '../protocol/Deployment.ts'
import { CallError } from './call-error.ts'
import type { Funder, Limits } from './funder.ts'
import { sponsored } from './sponsored.ts'

export interface BudgetFunderOptions {
  deployment: Deployment
  /** The owner's smart account. */
  account: Address
  /** The secret session key that the account has granted. It needs no ETH. */
  key: Hex
  /** The URL of the facilitator that sponsors the key's operations. */
  facilitator: string
  /** The portable back end by default. */
  crypto?: Crypto
}

/** Pays from a budget, whose limits the chain enforces. */
export function budgetFunder({
  deployment,
  account,
  key,
  facilitator,
  crypto = portable,
}: BudgetFunderOptions): Funder {
  const chain = Chain.connect(deployment)
  const signer = Keys.account(crypto, key)
  return {
    client: getAddress(account),
    signerKey: key,
    ...sponsored(chain, facilitator, { signer, account }),
    async funds() {
      const budget = await Budgets.get(chain, account, signer.address)
      if (!budget) {
        throw new CallError(
          'not-allowed',
          `The key ${signer.address} has no budget on the account ${account}. Nothing was charged. Run "farebox connect" for a new one.`,
        )
      }
      const { budget: total, maxPrice: topPrice, expiresAt, ...rest } = budget.limits
      const limits = {
        ...rest,
        total,
        topPrice,
        spent: budget.spent,
        expiresAt: expiresAt * 1000,
        boundBy: boundOf(budget),
      }
      return { free: budget.available, limits }
    },
  }
}

function boundOf({ revoked, expired, free, freeToday, balance }: Budgets.Budget): Limits['boundBy'] {
  if (revoked) return 'revocation'
  if (expired) return 'expiry'
  if (balance < freeToday) return 'balance'
  return freeToday < free ? 'daily cap' : 'total'
}
