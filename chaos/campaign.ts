import { setTimeout as sleep } from 'node:timers/promises'
import { startAgent } from './agents.ts'
import { Books } from './books.ts'
import { startBridge } from './bridges.ts'
import { startBuyer } from './buyers.ts'
import * as chain from './chain-faults.ts'
import { Dice } from './dice.ts'
import type { Fault, Scene } from './fault.ts'
import { until } from './patience.ts'
import * as processes from './process-faults.ts'
import { type Reckoning, reconcile } from './reconcile.ts'
import { startWorld } from './world.ts'

export interface Plan {
  seed: string
  /** Paid calls. */
  calls: number
  faults: number
  buyers: number
  /** Between one buyer's calls. Without it they take all of the processor. */
  pauseMs?: number
  /** The campaign stops then, whatever it has reached. */
  minutes: number
  /** An empty folder for every store, journal and log. */
  folder: string
  /** Stops it early. It still reconciles. */
  signal?: AbortSignal
  onProgress?(calls: number, faults: number, findings: string[]): void
}

export interface Outcome extends Reckoning {
  calls: number
  /** Of the calls, those of each kind of buyer. */
  callsBy: Record<string, number>
  faults: Record<string, number>
  /** Calls that ended with no result, by the reason that they were given. */
  failures: Record<string, number>
  seconds: number
}

/** The faults of one lane take turns, and the lanes overlap. */
const lanes: Record<string, Record<string, Fault>> = {
  node: { 'kill the node': processes.killNode, "fill the node's disk": processes.fillDisk },
  replicas: {
    'kill a replica': processes.killReplica,
    'pause a replica': processes.pauseReplica,
    'kill PostgreSQL': processes.killPostgres,
  },
  buyers: { 'kill a bridge': processes.killBridge, 'kill a worker': processes.killWorker },
  network: { 'drop responses': processes.dropResponses, 'delay responses': processes.delayResponses },
  chain: {
    'stall the RPC': chain.stallRpc,
    'limit log ranges': chain.limitLogRange,
    "limit the RPC's rate": chain.limitRpcRate,
    reorg: chain.reorg,
    'spike gas': chain.spikeGas,
    'move the clock': chain.moveClock,
  },
}
const kinds = Object.values(lanes).flatMap(Object.keys)
const longestFarewellMs = 240_000

export async function runCampaign(plan: Plan): Promise<Outcome> {
  const stops: (() => unknown)[] = []
  const books = new Books()
  try {
    const world = await startWorld(plan.folder, (stop) => stops.unshift(stop))
    const agents = await Promise.all(world.sellers.map((seller) => startAgent(world, books, seller)))
    const bridges = await Promise.all(world.sellers.map((seller) => startBridge(world, books, seller)))
    const places = Array.from({ length: plan.buyers }, (_, place) => place)
    const buyers = await Promise.all(places.map((place) => startBuyer(world, books, place, plan.pauseMs)))
    const leaving = [...agents, ...bridges, ...buyers].map(({ done }) =>
      done.catch((error: Error) => books.findings.push(`a buyer failed: ${error.stack}`)),
    )

    const started = Date.now()
    const faults = await makeFaults(plan, { world, buyers, bridges, agents }, books)
    const seconds = (Date.now() - started) / 1000
    books.isClosing = true
    let haveLeft = false
    void Promise.all(leaving).then(() => (haveLeft = true))
    if (!(await until(() => haveLeft, longestFarewellMs)))
      books.findings.push('a buyer never finished its call')
    while (await chain.runOutTheClock(world, 20_000));

    const callsBy: Record<string, number> = {}
    for (const { name, results } of books.payers) {
      const [kind = ''] = name.split('-')
      callsBy[kind] = (callsBy[kind] ?? 0) + results
    }
    const [calls, failures] = [books.results.size, Object.fromEntries(books.failures)]
    return { calls, callsBy, faults, failures, seconds, ...(await reconcile(world, books)) }
  } finally {
    books.isClosing = true
    for (const stop of stops) await stop()
  }
}

/** Each kind is made equally often, and spread evenly over the calls, or over the time if that runs out first. */
async function makeFaults(plan: Plan, scene: Scene, books: Books): Promise<Record<string, number>> {
  const made = Object.fromEntries(kinds.map((kind) => [kind, 0]))
  const rounds = Math.ceil(plan.faults / kinds.length)
  const [started, limitMs] = [Date.now(), plan.minutes * 60_000]
  const reach = (share: number): Promise<boolean> =>
    until(
      () => plan.signal?.aborted || books.results.size >= share * plan.calls,
      started + share * limitMs - Date.now(),
      50,
    )

  async function runLane([lane, faults]: [string, Record<string, Fault>]): Promise<void> {
    const total = rounds * Object.keys(faults).length
    const order = new Dice(`${plan.seed} ${lane}`)
    let left: [string, Fault][] = []
    for (let count = 0; count < total; count++) {
      if (left.length === 0) left = Object.entries(faults)
      const [[kind, fault]] = left.splice(order.between(0, left.length - 1), 1) as [[string, Fault]]
      await reach(((count + 0.5) / total) * 0.85)
      for (let attempt = 0, hasHit = false; !hasHit; attempt++) {
        if (plan.signal?.aborted || Date.now() - started >= limitMs) return
        const make = (): Promise<boolean> =>
          fault(scene, new Dice(`${plan.seed} ${lane} ${count} ${attempt}`))
        hasHit = await (lane === 'chain' ? scene.world.inChainLane(make) : make())
        await sleep(100)
      }
      made[kind] = (made[kind] ?? 0) + 1
    }
  }

  const total = (): number => Object.values(made).reduce((sum, count) => sum + count)
  const reporting = setInterval(
    () => plan.onProgress?.(books.results.size, total(), [...books.findings, ...scene.world.crashes]),
    10_000,
  )
  const report = (error: Error): unknown => books.findings.push(`a fault could not be made: ${error.stack}`)
  await Promise.all(Object.entries(lanes).map((lane) => runLane(lane).catch(report)))
  await reach(1)
  clearInterval(reporting)
  return made
}
