import { serve } from '@hono/node-server'
import { x402Facilitator } from '@x402/core/facilitator'
import type { FacilitatorClient } from '@x402/core/server'
import type { SupportedResponse } from '@x402/core/types'
import { toFacilitatorEvmSigner } from '@x402/evm'
import { ExactEvmScheme as Collector } from '@x402/evm/exact/facilitator'
import { ExactEvmScheme } from '@x402/evm/exact/server'
import { paymentMiddleware, x402ResourceServer } from '@x402/hono'
import { Hono } from 'hono'
import { createWalletClient, type Hex, http, nonceManager, publicActions } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import { foundry } from 'viem/chains'
import type * as X402 from '../../sdk/protocol/X402.ts'

// x402's own server for `exact`, on the local chain. Its facilitator runs in the same process, which spares it two requests.
const { rpc, key, offer }: { rpc: string; key: Hex; offer: X402.Requirement } = JSON.parse(
  process.argv[2] ?? '',
)
const { scheme, network, payTo, amount, asset, extra } = offer
const account = privateKeyToAccount(key, { nonceManager })
const wallet = createWalletClient({ account, chain: foundry, transport: http(rpc), pollingInterval: 5 })
const signer = { ...wallet.extend(publicActions), address: account.address }
const facilitator = new x402Facilitator().register(
  network,
  new Collector(toFacilitatorEvmSigner(signer as Parameters<typeof toFacilitatorEvmSigner>[0])),
)
const inProcess: FacilitatorClient = {
  getSupported: async () => facilitator.getSupported() as SupportedResponse,
  verify: (payment, terms) => facilitator.verify(payment, terms),
  settle: (payment, terms) => facilitator.settle(payment, terms),
}

const server = new x402ResourceServer(inProcess).register(network, new ExactEvmScheme())
const price = { amount, asset, extra: { name: extra.name, version: extra.version } }
const app = new Hono()
  .use(paymentMiddleware({ 'POST /echo': { accepts: { scheme, network, payTo, price } } }, server))
  .post('/echo', async (context) => {
    const { text } = await context.req.json<{ text: string }>()
    return context.json({ content: [{ type: 'text', text }] })
  })

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) =>
  console.log(`http://127.0.0.1:${port}`),
)
