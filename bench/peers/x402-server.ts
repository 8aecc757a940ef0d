import { serve } from '@hono/node-server'
import type { FacilitatorClient } from '@x402/core/server'
import { BatchSettlementEvmScheme, InMemoryChannelStorage } from '@x402/evm/batch-settlement/server'
import { paymentMiddleware, x402ResourceServer } from '@x402/hono'
import { Hono } from 'hono'

const network = 'eip155:84532'
const scheme = 'batch-settlement'
const payTo = `0x${'11'.repeat(20)}` as const

/**
 * Stands in for a facilitator, so that the peer needs no chain. It is asked once a channel; after that the
 * server verifies each voucher by itself.
 */
const facilitator: FacilitatorClient = {
  getSupported: async () => ({
    kinds: [{ x402Version: 2, scheme, network, extra: { receiverAuthorizer: `0x${'22'.repeat(20)}` } }],
    extensions: [],
    signers: {},
  }),
  verify: async ({ payload }) => ({
    isValid: true,
    payer: payerOf(payload),
    extra: { balance: '1000000000000', totalClaimed: '0' },
  }),
  settle: async ({ payload }) => ({
    success: true,
    transaction: `0x${'33'.repeat(32)}`,
    network,
    payer: payerOf(payload),
    extra: {
      channelState: {
        channelId: (payload.voucher as { channelId: string }).channelId,
        balance: '1000000000000',
        totalClaimed: '0',
        withdrawRequestedAt: 0,
        refundNonce: '0',
      },
    },
  }),
}

function payerOf(payload: Record<string, unknown>): string {
  return (payload.channelConfig as { payer: string }).payer
}

const server = new x402ResourceServer(facilitator).register(
  network,
  new BatchSettlementEvmScheme(payTo, { storage: new InMemoryChannelStorage() }),
)
const app = new Hono()
  .use(paymentMiddleware({ 'POST /echo': { accepts: { scheme, network, payTo, price: '$0.001' } } }, server))
  .post('/echo', async (context) => {
    const { text } = await context.req.json<{ text: string }>()
    return context.json({ content: [{ type: 'text', text }] })
  })

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) =>
  console.log(`http://127.0.0.1:${port}`),
)
