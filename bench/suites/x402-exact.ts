import { wrapFetchWithPayment } from '@x402/fetch'
import type { Hex } from 'viem'
import * as Stakes from '../../sdk/chain/Stakes.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as X402 from '../../sdk/protocol/X402.ts'
import { startChain, type TestChain } from '../../test/chain.ts'
import { challengeAt, paymentFor, postPaid, stockClient } from '../../test/x402.ts'
import { type FareboxNode, startFareboxNode } from '../farebox.ts'
import { prose } from '../prose.ts'
import { type Figure, median, type Suite } from '../report.ts'
import { type Echo, timeEchoes } from '../round-trips.ts'
import { type ServerProcess, startServer } from '../server-process.ts'

const parallel = 32
const [rounds, callsEachRound] = [5, 6]

/** Every call is a transaction, and this chain mines each at once. A real one adds its block time to each figure. */
async function measure(chain: TestChain, node: FareboxNode, peer: ServerProcess): Promise<Figure[]> {
  const url = X402.url(node.service.endpoint, 'echo')
  const buyer = await chain.buyer()
  const funds = await Token.balance(chain, buyer.address)
  const paying = wrapFetchWithPayment(fetch, stockClient(buyer))
  let calls = 0n
  const echoAt =
    (target: string): Echo =>
    async (text) => {
      calls++
      return (await paying(target, { method: 'POST', body: JSON.stringify({ text }) })).json()
    }
  async function pay(payment: Awaited<ReturnType<typeof paymentFor>>): Promise<Hex> {
    calls++
    const { body, receipt } = await postPaid(url, { text: 'hi' }, payment)
    if (body.content?.[0]?.text !== 'hi') throw new Error(`The node answered ${JSON.stringify(body)}`)
    return receipt.transaction
  }

  const [farebox, stock] = [echoAt(url), echoAt(`${peer.url}/echo`)]
  await timeEchoes({ farebox: [farebox, 5], stock: [stock, 5] }, { rounds: 1 })
  const before = await Promise.all([node.usage(), peer.usage()])
  const small = await timeEchoes(
    { farebox: [farebox, callsEachRound], stock: [stock, callsEachRound] },
    { rounds },
  )
  const [ours = 0, theirs = 0] = (await Promise.all([node.usage(), peer.usage()])).map(
    ({ cpuMicroseconds }, index) =>
      (cpuMicroseconds - (before[index]?.cpuMicroseconds ?? 0)) / 1000 / ((rounds + 1) * callsEachRound),
  )
  const large = await timeEchoes(
    { farebox: [farebox, 1], stock: [stock, 1] },
    { padding: prose(1e6), rounds: 3 },
  )

  const rates: number[] = []
  for (let round = 0; round < 3; round++) {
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
  const unit = 'ms'
  const peerName = "  x402's own server and facilitator"
  return [
    { name: '@x402/fetch: challenge, signing, call and landing, p50', value: small.farebox.p50Ms, unit },
    { name: peerName, value: small.stock.p50Ms, unit },
    { name: "The node's CPU for each", value: ours, unit },
    { name: peerName, value: theirs, unit },
    { name: 'With 1 MB each way, p50', value: large.farebox.p50Ms, unit },
    { name: peerName, value: large.stock.p50Ms, unit },
    { name: `${parallel} at once, signed beforehand`, value: median(rates), unit: 'calls/s' },
    { name: 'Collecting one payment, paying three parties', value: Number(gasUsed), unit: 'gas' },
  ]
}

export const run: Suite = async () => {
  const chain = await startChain()
  const node = await startFareboxNode(chain)
  const [offer] = (await challengeAt(X402.url(node.service.endpoint, 'echo'))).accepts
  const { key, address: payTo } = await chain.buyer()
  const peer = await startServer(new URL('../peers/x402-exact-server.ts', import.meta.url), [
    JSON.stringify({ rpc: chain.deployment.rpc, key, offer: { ...offer, payTo } }),
  ])
  return measure(chain, node, peer).finally(() => Promise.all([node.stop(), peer.stop()]).then(chain.stop))
}
