import type { PaymentRequired } from '@x402/core/types'
import { computeChannelId, signVoucher } from '@x402/evm/batch-settlement/client'
import { type Address, toHex } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import type { Contender } from '../contest.ts'
import { post, type Shot } from '../load.ts'
import { type ServerProcess, startServer } from '../server-process.ts'

/** x402's batch-settlement server with its memory store. It sells `POST /echo`, which takes `{text}`. */
export function startX402(): Promise<ServerProcess> {
  return startServer(new URL('x402-server.ts', import.meta.url))
}

export async function x402Load(
  server: ServerProcess,
  channels: number,
  callsEach: number,
): Promise<Contender> {
  const url = `${server.url}/echo`
  const challenge = (await fetch(url, { method: 'POST' })).headers.get('payment-required') ?? ''
  const { resource, accepts }: PaymentRequired = JSON.parse(atob(challenge))
  const [accepted] = accepts
  if (!accepted) throw new Error('The x402 server offered no way to pay.')

  const payers = Array.from({ length: channels }, (_, index) => {
    const signer = privateKeyToAccount(generatePrivateKey())
    const channelConfig = {
      payer: signer.address,
      payerAuthorizer: signer.address,
      receiver: accepted.payTo as Address,
      receiverAuthorizer: accepted.extra.receiverAuthorizer as Address,
      token: accepted.asset as Address,
      withdrawDelay: accepted.extra.withdrawDelay as number,
      salt: toHex(index, { size: 32 }),
    }
    const channelId = computeChannelId(channelConfig, accepted.network)
    let total = 0n
    return async (): Promise<Shot> => {
      total += BigInt(accepted.amount)
      const text = `call ${total}`
      const voucher = await signVoucher(signer, channelId, `${total}`, accepted.network)
      const payment = {
        x402Version: 2,
        resource,
        accepted,
        payload: { type: 'voucher', channelConfig, voucher },
      }
      return post(url, { text }, `"text":"${text}"`, { 'payment-signature': btoa(JSON.stringify(payment)) })
    }
  })
  return {
    server,
    lanes: () => Promise.all(payers.map((next) => Promise.all(Array.from({ length: callsEach }, next)))),
  }
}
