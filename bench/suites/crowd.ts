import { randomInt } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { startChain } from '../../test/chain.ts'
import { contest, runRound } from '../contest.ts'
import { assertSettles, type FareboxNode, type Payer, paidLoad, startFareboxNode } from '../farebox.ts'
import { type Suite, timed } from '../report.ts'
import { bulkBuyer } from '../sessions.ts'

const sessions = 100_000
const openedAtOnce = 5000
const connections = 64

/** A node with 100,000 open sessions, each called in turn in a random order, beside a node with 64. */
export const run: Suite = async () => {
  const chain = await startChain()
  const [crowded, quiet] = [await startFareboxNode(chain), await startFareboxNode(chain)]
  try {
    const buyer = await bulkBuyer(chain, crowded.service)
    const neighbour = await bulkBuyer(chain, quiet.service)
    const few = await neighbour.open(connections)
    const crowd: Payer[] = []
    const callOnce = async (payers: Payer[], lanes: number): ReturnType<typeof runRound> =>
      runRound(
        await paidLoad(chain, crowded, {
          buyer,
          payers: deal(payers, lanes),
          callsEach: payers.length / lanes,
        }),
      )

    const firstCalls = { seconds: 0, cpuMicroseconds: 0 }
    for (let opened = await buyer.open(openedAtOnce); opened.length > 0; ) {
      crowd.push(...opened)
      const block = await chain.client.getBlockNumber()
      const opening = crowd.length < sessions ? buyer.open(openedAtOnce) : []
      await untilFollowed(crowded, block)
      const { perSecond, cpuMicroseconds } = await callOnce(opened, 50)
      firstCalls.seconds += openedAtOnce / perSecond
      firstCalls.cpuMicroseconds += (cpuMicroseconds * openedAtOnce) / sessions
      opened = await opening
    }

    const { many, some } = await contest({
      many: await paidLoad(chain, crowded, {
        buyer,
        payers: deal(shuffle(crowd), connections),
        callsEach: 270,
      }),
      some: await paidLoad(chain, quiet, {
        buyer: neighbour,
        payers: deal(few, connections),
        callsEach: 120,
      }),
    })
    const { residentBytes } = await crowded.usage()
    await crowded.get('/status')
    const statusMs = await timed(async () => {
      const { unsettled } = await (await crowded.get('/status')).json()
      if (BigInt(unsettled) !== crowd.reduce((sum, { total }) => sum + total, 0n))
        throw new Error(`The node holds ${unsettled}, which is not what was signed.`)
    })
    const restartMs = await timed(async () => {
      await crowded.restart()
      await callOnce(crowd.slice(0, 1), 1)
    })
    await assertSettles(crowded, crowd.slice(0, 1))

    return [
      { name: "Each session's first call", value: sessions / firstCalls.seconds, unit: 'calls/s' },
      { name: '  server CPU', value: firstCalls.cpuMicroseconds, unit: 'µs/call' },
      { name: '100,000 sessions', value: many.perSecond, unit: 'calls/s' },
      { name: '  server CPU', value: many.cpuMicroseconds, unit: 'µs/call' },
      { name: '  p99', value: many.p99Ms, unit: 'ms' },
      { name: '64 sessions', value: some.perSecond, unit: 'calls/s' },
      { name: '  server CPU', value: some.cpuMicroseconds, unit: 'µs/call' },
      {
        name: '100,000 sessions, against 64',
        value: (100 * many.perSecond) / some.perSecond,
        unit: '%',
        target: { atLeast: 80 },
      },
      { name: 'Resident memory', value: residentBytes / 1e6, unit: 'MB', target: { atMost: 400 } },
      { name: 'GET /status', value: statusMs, unit: 'ms', target: { atMost: 50 } },
      {
        name: 'From SIGTERM to a paid call on the new process',
        value: restartMs / 1000,
        unit: 's',
        target: { atMost: 2 },
      },
    ]
  } finally {
    await Promise.all([crowded.stop(), quiet.stop()])
    await chain.stop()
  }
}

async function untilFollowed(node: FareboxNode, block: bigint): Promise<void> {
  for (;;) {
    const [, followed = 0] =
      /^farebox_chain_block (\d+)/m.exec(await (await node.get('/metrics')).text()) ?? []
    if (BigInt(followed) >= block) return
    await setTimeout(40)
  }
}

function shuffle(payers: readonly Payer[]): Payer[] {
  const drawn = payers.map((payer) => ({ payer, place: randomInt(2 ** 40) }))
  return drawn.sort((a, b) => a.place - b.place).map(({ payer }) => payer)
}

function deal(payers: readonly Payer[], lanes: number): Payer[][] {
  return Array.from({ length: lanes }, (_, lane) => payers.filter((_, index) => index % lanes === lane))
}
