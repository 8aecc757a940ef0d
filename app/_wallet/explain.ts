import {
  HttpRequestError,
  InsufficientFundsError,
  ResourceUnavailableRpcError,
  UserRejectedRequestError,
} from 'viem'
import * as Facilitator from '../../sdk/chain/Facilitator.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import { Failure } from './failure.ts'

export function stillPending(): Failure {
  return new Failure(
    'It is not confirmed yet',
    'It may still go through, so do not send it again. Reload the page in a few minutes to see what became of it.',
    'wait',
  )
}

function causes(error: unknown): unknown[] {
  return error instanceof Object ? [error, ...causes((error as Error).cause)] : []
}

/** Wallets and libraries wrap one another's errors, so the telling one may be anywhere among the causes. */
export function explain(error: unknown): Failure {
  const all = causes(error)
  const hasCode = (code: number): boolean => all.some((cause) => (cause as { code?: unknown }).code === code)
  const known = all.find((cause) => cause instanceof Failure)
  if (known) return known
  if (hasCode(UserRejectedRequestError.code)) {
    return new Failure(
      'You declined in your wallet',
      'That request moved no money. Try again, and approve it in your wallet.',
    )
  }
  if (hasCode(ResourceUnavailableRpcError.code)) {
    return new Failure(
      'Your wallet is busy',
      'It is waiting on an earlier request. Answer that one, then try again.',
    )
  }
  if (all.some((cause) => cause instanceof InsufficientFundsError)) {
    return new Failure(
      'Not enough ETH for the network fee',
      'The transaction was not sent. Add a little ETH to your wallet, then try again.',
      'funds',
    )
  }
  if (error instanceof Facilitator.UnreachableError) return stillPending()
  if (error instanceof Facilitator.RefusedError || Reverts.find(error)) {
    return new Failure('It was refused, and no money moved', Reverts.explain(error))
  }
  if (error instanceof Error && all.some((cause) => cause instanceof HttpRequestError)) {
    return new Failure("The chain can't be reached", 'Check your connection, then try again.')
  }
  return new Failure('That did not work', Reverts.explain(error).slice(0, 600))
}
