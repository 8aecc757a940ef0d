import { x402Client } from '@x402/core/client'
import { decodePaymentRequiredHeader, encodePaymentSignatureHeader } from '@x402/core/http'
import type { PaymentPayload, PaymentRequired } from '@x402/core/types'
import type { ClientEvmSigner } from '@x402/evm'
import { ExactEvmScheme } from '@x402/evm/exact/client'
import type * as Chain from '../sdk/chain/Chain.ts'
import type * as X402 from '../sdk/protocol/X402.ts'

/** x402's own client. It pays in tokens that it doesn't know, such as the local chain's, only when told to. */
export function stockClient(signer: Chain.Signer): x402Client {
  return x402Client.fromConfig({
    schemes: [{ network: 'eip155:*', client: new ExactEvmScheme(signer as ClientEvmSigner) }],
    spendControls: { allowedAssets: true },
  })
}

export async function challengeAt(url: string): Promise<PaymentRequired> {
  const response = await fetch(url, { method: 'POST', headers: { connection: 'close' } })
  await response.arrayBuffer()
  return decodePaymentRequiredHeader(response.headers.get('payment-required') ?? '')
}

/** What the stock client signs for a route's challenge, or for other terms. */
export async function paymentFor(url: string, signer: Chain.Signer, changes = {}): Promise<PaymentPayload> {
  const challenge = await challengeAt(url)
  const accepts = challenge.accepts.map((offer) => ({ ...offer, ...changes }))
  return stockClient(signer).createPaymentPayload({ ...challenge, accepts })
}

export function authorizationOf({ accepted, payload }: PaymentPayload): X402.Authorization {
  const { authorization, signature } = payload as {
    authorization: X402.Authorization
    signature: `0x${string}`
  }
  const { value, validAfter, validBefore } = authorization
  const numbers = { value: BigInt(value), validAfter: BigInt(validAfter), validBefore: BigInt(validBefore) }
  return { ...authorization, ...numbers, asset: accepted.asset as `0x${string}`, signature }
}

export async function postPaid(url: string, args: unknown, payment: PaymentPayload, init: RequestInit = {}) {
  const headers = {
    connection: 'close',
    'payment-signature': encodePaymentSignatureHeader(payment),
    ...init.headers,
  }
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(args), ...init, headers })
  const receipt = response.headers.get('payment-response')
  return {
    status: response.status,
    body: JSON.parse(await response.text()),
    receipt: receipt && JSON.parse(atob(receipt)),
  }
}
