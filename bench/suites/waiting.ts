import { startChain, type TestChain } from '../../test/chain.ts'
import { contest, runRound } from '../contest.ts'
import { assertSettles, type FareboxNode, type NodeShape, paidLoad, startFareboxNode } from '../farebox.ts'
import { type Figure, type Suite, timed } from '../report.ts'
import { bulkBuyer } from '../sessions.ts'

const syncMs = 5
const toolMs = 500

/** Paid calls that must wait for something outside the node: a disk, a tool, or a contract wallet. */
export const run: Suite = async () => {
  const chain = await startChain()
  async function on(shape: NodeShape, measure: typeof slowDisk): Promise<Figure[]> {
    const node = await startFareboxNode(chain, shape)
    return measure(chain, node).finally(node.stop)
  }
  try {
    return [
      ...(await on({ preload: new URL('../slow-disk.js', import.meta.url) }, slowDisk)),
      ...(await on({ tools: new URL('../slow-tools.js', import.meta.url) }, slowTool)),
      ...(await on({}, contractWallet)),
    ]
  } finally {
    await chain.stop()
  }
}

/** A call waits for the sync under way and then its own, so it should take two at most, however many run. */
async function slowDisk(chain: TestChain, node: FareboxNode): Promise<Figure[]> {
  const buyer = await bulkBuyer(chain, node.service)
  const payers = await buyer.open(64)
  const load = (sessions: number, callsEach: number): ReturnType<typeof paidLoad> =>
    paidLoad(chain, node, { buyer, payers: payers.slice(0, sessions).map((payer) => [payer]), callsEach })
  const standings = await contest({ 1: await load(1, 40), 64: await load(64, 40) }, 3)
  await assertSettles(node, payers)
  if (Object.values(standings).some(({ p50Ms }) => p50Ms < syncMs))
    throw new Error('The disk was not slowed.')
  return Object.entries(standings).flatMap(([sessions, { perSecond, p50Ms }]) => [
    { name: `A ${syncMs} ms sync, ${sessions} at once`, value: perSecond, unit: 'calls/s' },
    { name: '  p50', value: p50Ms, unit: 'ms', target: { atMost: 3 * syncMs } },
  ])
}

async function slowTool(chain: TestChain, node: FareboxNode): Promise<Figure[]> {
  const buyer = await bulkBuyer(chain, node.service)
  const payers = await buyer.open(1000)
  const load = await paidLoad(chain, node, { buyer, payers: payers.map((payer) => [payer]), callsEach: 3 })
  const { slow } = await contest({ slow: { ...load, spreadMs: toolMs } }, 1)
  const burst = await runRound(load)
  const settled = payers.slice(0, 400)
  const settleMs = await timed(() => assertSettles(node, settled))
  return [
    {
      name: `Added to a ${toolMs} ms tool with 1,000 calls running, p50`,
      value: slow.p50Ms - toolMs,
      unit: 'ms',
      target: { atMost: toolMs / 10 },
    },
    { name: '  when all 1,000 come in the same instant', value: burst.p50Ms - toolMs, unit: 'ms' },
    { name: 'Settling 400 sessions at once', value: (settled.length * 1000) / settleMs, unit: 'sessions/s' },
  ]
}

/** With no pinned signer, each voucher is put to the wallet through the chain's RPC. */
async function contractWallet(chain: TestChain, node: FareboxNode): Promise<Figure[]> {
  const wallet = await chain.smartWallet()
  const payers = []
  for (let count = 0; count < 16; count++) {
    const session = await chain.session({ buyer: wallet, service: node.service, deposit: 10n ** 7n })
    payers.push({ session, total: 0n })
  }
  const lanes = payers.map((payer) => [payer])
  const buyer = wallet.owner
  const { one, many } = await contest(
    {
      one: await paidLoad(chain, node, { buyer, payers: lanes.slice(0, 1), callsEach: 200 }),
      many: await paidLoad(chain, node, { buyer, payers: lanes, callsEach: 50 }),
    },
    3,
  )
  await assertSettles(node, payers)
  return [
    { name: 'An ERC-1271 payer, 1 session, p50', value: one.p50Ms, unit: 'ms' },
    { name: 'An ERC-1271 payer, 16 sessions', value: many.perSecond, unit: 'calls/s' },
    { name: "  server CPU, without the chain's", value: many.cpuMicroseconds, unit: 'µs/call' },
  ]
}
