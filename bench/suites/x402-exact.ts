import { wrapFetchWithPayment } from '@x402/fetch'
import type { Hex } from 'viem'
import * as Stakes from '../../sdk/chain/Stakes.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as X402 from '../../sdk/protocol/X402.ts'
import { startChain, type TestChain } from '../../test/chain.ts'
import { paymentFor, postPaid, stockClient } from '../../test/x402.ts'
import { type FareboxNode, startFareboxNode } from '../farebox.ts'
import { type Figure, median, type Suite } from '../report.ts'
import { type Echo, timeEchoes } from '../round-trips.ts'

const parallel = 32

/** Every call is a transaction, and this chain mines each at once. A real one adds its block time to each figure. */
async function measure(chain: TestChain, node: FareboxNode): Promise<Figure[]> {
  const url = X402.url(node.service.endpoint, 'echo')
  const buyer = await chain.buyer()
  const funds = await Token.balance(chain, buyer.address)
  const paying = wrapFetchWithPayment(fetch, stockClient(buyer))
  let calls = 0n
  const echo: Echo = async (text) => {
    calls++
    return (await paying(url, { method: 'POST', body: JSON.stringify({ text }) })).json()
  }
  async function pay(payment: Awaited<ReturnType<typeof paymentFor>>): Promise<Hex> {
    calls++
    const { body, receipt } = await postPaid(url, { text: 'hi' }, payment)
    if (body.content?.[0]?.text !== 'hi') throw new Error(`The node answered ${JSON.stringify(body)}`)
    return receipt.transaction
  }

  const coldStart = performance.now()
  await echo('first')
  const coldMs = performance.now() - coldStart
  const before = { calls, ...(await node.usage()) }
  const small = await timeEchoes({ echo: [echo, 20] })
  const cpu = ((await node.usage()).cpuMicroseconds - before.cpuMicroseconds) / Number(calls - before.calls)
  const large = await timeEchoes({ echo: [echo, 2] }, 'x'.repeat(1_000_000))

  const rates: number[] = []
  for (let round = 0; round < 5; round++) {
    const payments = await Promise.all(Array.from({ length: parallel }, () => paymentFor(url, buyer)))
    const start = performance.now()
    await Promise.all(payments.map(pay))
    rates.push((parallel * 1000) / (performance.now() - start))
  }

  // A delegator makes a payment pay all three parties. Stock clients sign by the wall clock, which stays behind.
  await Stakes.add(chain, await chain.buyer(), node.service.operator, 1_000_000n)
  await chain.travel(2 * 86_400)
  const lasting = { maxTimeoutSeconds: 3 * 86_400 }
  await pay(await paymentFor(url, buyer, lasting))
  const { gasUsed } = await chain.client.getTransactionReceipt({
    hash: await pay(await paymentFor(url, buyer, lasting)),
  })

  const spent = funds - (await Token.balance(chain, buyer.address))
  if (spent !== calls * node.service.pricePerCall) throw new Error(`${calls} calls cost ${spent}.`)
  return [
    {
      name: '@x402/fetch: challenge, signing, call and landing, p50',
      value: median(small.echo.latenciesMs),
      unit: 'ms',
    },
    { name: "The node's CPU for each", value: cpu / 1000, unit: 'ms' },
    { name: 'The same with 1 MB each way, p50', value: median(large.echo.latenciesMs), unit: 'ms' },
    { name: "A node's first, which loads x402's libraries", value: coldMs, unit: 'ms' },
    { name: `${parallel} at once, signed beforehand`, value: median(rates), unit: 'calls/s' },
    { name: 'Collecting one payment, paying three parties', value: Number(gasUsed), unit: 'gas' },
  ]
}

export const run: Suite = async () => {
  const chain = await startChain()
  const node = await startFareboxNode(chain)
  return measure(chain, node).finally(() => node.stop().then(chain.stop))
}
