import { BaseError, getAddress, type Hex, InsufficientFundsError, UserRejectedRequestError } from 'viem'
import * as Chain from '../chain/Chain.ts'
import * as Ratings from '../chain/Ratings.ts'
import * as Reverts from '../chain/Reverts.ts'
import * as Sessions from '../chain/Sessions.ts'
import * as Token from '../chain/Token.ts'
import type { Deployment } from '../protocol/Deployment.ts'
import { DeclinedError, type Funder } from './funder.ts'
import { sponsored } from './sponsored.ts'

export interface WalletFunderOptions {
  deployment: Deployment
  /** Holds the USDC: a viem local account, or a wallet client that has an account. */
  wallet: Chain.Wallet
  /** Signs vouchers, so that the wallet is asked only for deposits. A throwaway key can lose no more than those. */
  signerKey: Hex
  /** The URL of a facilitator. With one, the wallet only signs, and needs no ETH. */
  facilitator?: string
}

/** Pays from a wallet's whole balance. To bound what an agent can spend, use a budget. */
export function walletFunder({ deployment, wallet, signerKey, facilitator }: WalletFunderOptions): Funder {
  const chain = Chain.connect(deployment)
  const client = getAddress(Chain.addressOf(wallet))
  const signTypedData = wallet.signTypedData as Chain.Signer['signTypedData']
  const signer: Chain.Signer = {
    address: client,
    signTypedData: (message) => signTypedData(message).catch(decline),
  }
  const direct = (sent: Promise<unknown>): Promise<void> =>
    sent.then(
      () => {},
      (error: unknown) => (isRefusal(error) ? decline(error) : Promise.reject(error)),
    )
  const onOwnGas: Funder = {
    client,
    signerKey,
    funds: async () => ({ free: await Token.balance(chain, client) }),
    open: (order) => direct(Sessions.open(chain, wallet, order)),
    reclaim: (sessionId) => direct(Chain.send(chain, wallet, Sessions.reclaimCall(chain, sessionId))),
    rate: (sessionId, score) => direct(Chain.send(chain, wallet, Ratings.rateCall(chain, sessionId, score))),
  }
  if (!facilitator) return onOwnGas

  const gasless = sponsored(chain, facilitator, { signer })
  return {
    ...onOwnGas,
    ...gasless,
    open: (order) =>
      gasless.open(order).catch(async (error: unknown) => {
        if (!Reverts.isRefusedSignature(error) || (await chain.client.getBalance({ address: client })) === 0n)
          throw error
        await onOwnGas.open(order)
      }),
  }
}

function isRefusal(error: unknown): boolean {
  const isCause = (cause: unknown): boolean =>
    cause instanceof UserRejectedRequestError || cause instanceof InsufficientFundsError
  return error instanceof Reverts.RevertError || (error instanceof BaseError && error.walk(isCause) !== null)
}

function decline(cause: unknown): never {
  throw new DeclinedError(Reverts.explain(cause), { cause })
}
