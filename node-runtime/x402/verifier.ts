import type { FacilitatorEvmSigner } from '@x402/evm'
import { type Address, size } from 'viem'
import * as Fees from '../../sdk/chain/Fees.ts'
import { abi as registryAbi } from '../../sdk/chain/generated/ServiceRegistry.ts'
import * as Reverts from '../../sdk/chain/Reverts.ts'
import * as Tills from '../../sdk/chain/Tills.ts'
import * as Token from '../../sdk/chain/Token.ts'
import { RpcError } from '../../sdk/protocol/RpcError.ts'
import type { ChainClock } from '../chain/clock.ts'
import type { Logger } from '../log.ts'
import type { Listing } from '../served-service.ts'
import { type OfferParts, offersOf } from './offers.ts'
import type { Payment } from './payment.ts'
import { reasons, unavailable, unpaid } from './refusals.ts'

export interface VerifierParts extends OfferParts {
  hotKey: { address: Address }
  clock: ChainClock
  log: Logger
}

/** What the chain said of a payment that it would take now. */
export interface Verified {
  /** The payer's. */
  balance: bigint
  gasUsed: bigint
  gasLimit: bigint
  gasPrice: bigint
}

/** A tool is stopped this long before its authorization expires, or its payment could not land. */
export const landingMarginSeconds = 30
const shortestRunSeconds = 10
/** A first collection, with what the PaymentManager lets a wallet spend on a voucher. */
const mostGas = 1_000_000n
/** For a payee who is blocked, or a delegator who starts to earn, while the tool runs. */
const spareGas = 250_000n
/** The library says these when the chain didn't answer, too. */
const inconclusive = /simulation_failed|failed_to_verify/

const sentences: [RegExp, string][] = [
  [/insufficient/, "the payer doesn't hold enough of the asset"],
  [/already_used/, 'this authorization has been used or cancelled'],
  [/valid_(before|after)/, 'this authorization is not valid at this time'],
  [/mismatch|scheme/, 'the payment is not for the terms in this challenge'],
  [/factory/, "the payer's smart wallet must be deployed first"],
  [/signature/, "the signature is not the payer's, as the token would check it"],
]

/** Rejects with an `RpcError` unless the payment is for the listing's terms and could be collected now. */
export async function verify(parts: VerifierParts, listing: Listing, payment: Payment): Promise<Verified> {
  const { asset, validBefore } = payment.authorization
  const offer = (await offersOf(parts, listing)).find((each) => each.asset === asset)
  if (!offer) throw unpaid(reasons.requirements, 'this service does not take that asset')
  const needed = landingMarginSeconds + shortestRunSeconds
  if (Number(validBefore) < parts.clock.now() + needed) {
    throw unpaid(reasons.validBefore, `an authorization must stay valid for at least ${needed} more seconds`)
  }
  try {
    const { ExactEvmScheme } = await import('./libraries.ts')
    let rehearsal: Promise<Verified> | undefined
    const rehearsed = (): Promise<Verified> => {
      rehearsal ??= rehearse(parts, listing, payment)
      return rehearsal
    }
    const verdict = await new ExactEvmScheme(readerOf(parts, rehearsed)).verify(payment.payload, offer)
    const reason = verdict.invalidReason ?? reasons.failed
    if (!verdict.isValid && !inconclusive.test(reason)) {
      // Its own message can hold the RPC's URL.
      const [, sentence = 'the token would refuse it'] = sentences.find(([each]) => each.test(reason)) ?? []
      throw unpaid(reason, sentence)
    }
    return await rehearsed()
  } catch (error) {
    if (error instanceof RpcError) throw error
    parts.log.warn({ err: error }, 'the chain could not be read')
    throw unavailable('the chain could not be read')
  }
}

/** Runs the very transaction that would collect the payment, so that the token has the last word. */
async function rehearse(
  { chain, hotKey, log }: VerifierParts,
  { id }: Listing,
  { authorization }: Payment,
): Promise<Verified> {
  const { client, deployment } = chain
  const { asset, from } = authorization
  const registry = { address: deployment.contracts.serviceRegistry, abi: registryAbi }
  const collection = Tills.collectCall(chain, id, authorization)
  const [gasUsed, balance, price, dataFee, ether] = await Promise.all([
    client
      .estimateGas({
        ...collection,
        account: hotKey.address,
        prepare: false,
      })
      .catch((error: unknown) => {
        const revert = Reverts.find(error)
        throw revert ? unpaid(reasons.failed, revert.message) : error
      }),
    Token.balance(chain, from, asset),
    client.getGasPrice(),
    Fees.dataFee(client, size(collection.data ?? '0x')),
    client.getBalance({ address: hotKey.address }),
    // An operator below its minimum stake sells nothing, by either way of paying.
    client.readContract({ ...registry, functionName: 'quote', args: [id, asset] }).catch((error: unknown) => {
      throw Reverts.find(error) ? unavailable('this service is not on sale') : error
    }),
  ])
  if (gasUsed > mostGas)
    throw unpaid(reasons.failed, "the payer's wallet needs too much gas to check a signature")
  const gasLimit = gasUsed + spareGas
  const gasPrice = price + dataFee / gasUsed
  if (ether < 2n * gasLimit * gasPrice) {
    log.error({ hotKey: hotKey.address }, 'the hot key has too little gas to collect x402 payments')
    throw unavailable('the node has no gas to collect a payment with')
  }
  return { balance, gasUsed, gasLimit, gasPrice }
}

/**
 * The library only verifies. Every transaction goes through the node's own nonce queue. The rehearsal includes
 * the transfer that the library simulates, so that is run by itself only to name the cause of a failure.
 */
function readerOf(
  { chain: { client }, hotKey }: VerifierParts,
  rehearsed: () => Promise<unknown>,
): FacilitatorEvmSigner {
  const never = (): Promise<never> => Promise.reject(new Error('A verifier sends nothing.'))
  const read = client.readContract as FacilitatorEvmSigner['readContract']
  return {
    getAddresses: () => [hotKey.address],
    getCode: client.getCode,
    readContract: (call) =>
      call.functionName === 'transferWithAuthorization' ? rehearsed().catch(() => read(call)) : read(call),
    verifyTypedData: client.verifyTypedData as FacilitatorEvmSigner['verifyTypedData'],
    writeContract: never,
    sendTransaction: never,
    waitForTransactionReceipt: never,
  }
}
