import { execFile } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import type { Fate } from '../test/tcp-proxy.ts'
import type { Fault, Scene } from './fault.ts'
import { until } from './patience.ts'
import type { World } from './world.ts'

const longestRestartMs = 120_000

/** Does something that ends a part's process, and waits for the next to be ready. */
async function end(world: World, part: string, harm: (pid: number) => unknown): Promise<boolean> {
  const [pid, restarts] = [world.pidOf(part), world.restarts.get(part)]
  if (!pid) return false
  world.doomed.add(part)
  await harm(pid)
  if (await until(() => world.restarts.get(part) !== restarts, longestRestartMs)) return true
  throw new Error(`${part} did not come back.`)
}

const kill = (world: World, part: string): Promise<boolean> =>
  end(world, part, (pid) => process.kill(pid, 'SIGKILL'))

export const killNode: Fault = ({ world }) => kill(world, 'node')

export const killReplica: Fault = ({ world }, dice) => kill(world, dice.pick(world.sellers[1].parts))

export const killPostgres: Fault = ({ world }) => kill(world, 'database')

export const killWorker: Fault = async ({ world, agents }, dice) => {
  for (const agent of agents) agent.isWanted = true
  const isPaying = (): Promise<number> =>
    world.server.db.agentStep.count({ where: { run: { state: 'running' } } })
  return (await until(isPaying, 10_000, 50)) && kill(world, dice.pick(world.workers))
}

export const killBridge: Fault = async ({ bridges }, dice) => {
  const bridge = dice.pick(bridges)
  if (!(await until(() => bridge.pid && bridge.isCalling, 5000, 1)) || !bridge.pid) return false
  process.kill(bridge.pid, 'SIGKILL')
  Object.assign(bridge, { isDoomed: true, isCalling: false })
  return true
}

/** For longer than its lease, so that it wakes to find its turns taken. */
export const pauseReplica: Fault = async ({ world }, dice) => {
  const pid = world.pidOf(dice.pick(world.sellers[1].parts))
  if (!pid) return false
  process.kill(pid, 'SIGSTOP')
  await sleep(dice.between(2100, 3000))
  return process.kill(pid, 'SIGCONT')
}

/** The node alone gets a limit on file size. A write that crosses it is torn, and later ones fail. */
export const fillDisk: Fault = ({ world }, dice) =>
  end(world, 'node', async (pid) => {
    const limit = (bytes: number): Promise<unknown> =>
      promisify(execFile)('prlimit', [`--pid=${pid}`, `--fsize=${bytes}`])
    await limit(dice.between(256 * 1024, 2 * 1024 * 1024))
    // On a slow machine, the log takes long to get that far.
    if (!(await until(() => world.pidOf('node') !== pid, 2000))) await limit(0).catch(() => {})
  })

/** Gives some of the answers to paid calls a fate, after the node has done all that it does for them. */
async function tamper({ world }: Scene, every: number, count: number, fate: () => Fate): Promise<boolean> {
  let [seen, hit] = [0, 0]
  for (const { balancer } of world.sellers) {
    balancer.fate = (request) => {
      if (hit === count || !request.includes('cumulativeAmount') || ++seen % every !== 0) return 'pass'
      hit++
      return fate()
    }
  }
  await until(() => hit === count, 2000)
  for (const { balancer } of world.sellers) balancer.fate = () => 'pass'
  return hit > 0
}

export const dropResponses: Fault = (scene, dice) =>
  tamper(scene, dice.between(1, 20), dice.between(5, 50), () => 'drop')

/** Some come after their buyer has given up and asked again. */
export const delayResponses: Fault = (scene, dice) => {
  const delays = Array.from({ length: dice.between(2, 8) }, () => dice.between(50, 2800))
  return tamper(scene, dice.between(1, 20), delays.length, () => ({ delayMs: delays.pop() ?? 0 }))
}
