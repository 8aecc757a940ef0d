import { setTimeout as sleep } from 'node:timers/promises'
import pMap from 'p-map'
import { type Hex, isAddressEqual, parseGwei, parseTransaction, recoverTransactionAddress } from 'viem'
import * as Chain from '../sdk/chain/Chain.ts'
import * as Sessions from '../sdk/chain/Sessions.ts'
import * as Service from '../sdk/protocol/Service.ts'
import type { Session } from '../sdk/protocol/Session.ts'
import type { Dice } from './dice.ts'
import type { Fault, Scene } from './fault.ts'
import { until } from './patience.ts'
import type { World } from './world.ts'

/** Well within the nodes' 64 blocks of finality. */
const deepestReorg = 40n
/** Inside the nodes' margin of half an hour. */
const lastSeconds = 1200

/** The operator asks for a working buyer's session to be settled. */
function settleOne({ world, buyers }: Scene, dice: Dice): Promise<unknown> {
  const { seller, sessionId } = dice.pick(buyers)
  return fetch(Service.route(seller.service.endpoint, 'settle'), {
    method: 'POST',
    headers: { authorization: `Bearer ${world.token}` },
    body: JSON.stringify({ sessionId: `${sessionId}` }),
    signal: AbortSignal.timeout(5000),
  })
    .then((response) => response.text())
    .catch(() => {})
}

const isNodes = ({ sellers }: World, address: Hex): boolean =>
  sellers.some(({ hotKey }) => isAddressEqual(hotKey.address, address))

export const stallRpc: Fault = async (scene, dice) => {
  void settleOne(scene, dice)
  await sleep(dice.between(0, 100))
  await scene.world.provider.alone(() => sleep(dice.between(500, 2000)))
  return true
}

async function limit(
  scene: Scene,
  dice: Dice,
  limits: object,
  provoke?: () => Promise<void>,
): Promise<boolean> {
  const { provider } = scene.world
  const before = provider.refusals
  Object.assign(provider, limits)
  await provoke?.()
  void settleOne(scene, dice)
  await sleep(dice.between(700, 1500))
  Object.assign(provider, { widestLogRange: undefined, requestsPerSecond: undefined })
  return provider.refusals > before
}

export const limitLogRange: Fault = (scene, dice) =>
  limit(scene, dice, { widestLogRange: dice.between(1, 4) }, () =>
    scene.world.chain.test.mine({ blocks: 12 }),
  )

export const limitRpcRate: Fault = (scene, dice) =>
  limit(scene, dice, { requestsPerSecond: dice.between(1, 8) })

/** Replaces the last blocks. The nodes' settlements are left out; all else lands again, in order and later. */
export const reorg: Fault = async (scene, dice) => {
  const { chain, provider } = scene.world
  const { client, test } = chain
  // A snapshot that is taken while anvil mines has that block's state without the block.
  const atRest = <Result>(work: () => Promise<Result>): Promise<Result> =>
    provider.alone(async () => {
      await until(async () => (await test.getTxpoolStatus()).pending === 0, 3000, 5)
      return work()
    })
  const [fork, id] = await atRest(async () => [await client.getBlockNumber(), await test.snapshot()] as const)
  const isDeep = async (): Promise<boolean> => (await client.getBlockNumber()) - fork > deepestReorg
  let isRipe = false
  void settleOne(scene, dice)
    .then(() => sleep(dice.between(0, 600)))
    .then(() => (isRipe = true))
  await until(async () => isRipe || (await isDeep()), 6000, 50)

  return atRest(async () => {
    const [kept, head] = [[] as Hex[], await client.getBlock()]
    let undone = 0
    for (let blockNumber = fork + 1n; blockNumber <= head.number; blockNumber++) {
      for (const { from, hash } of (await client.getBlock({ blockNumber, includeTransactions: true }))
        .transactions) {
        if (isNodes(scene.world, from)) undone++
        else
          kept.push(await client.request({ method: 'eth_getRawTransactionByHash', params: [hash] } as never))
      }
    }
    await test.revert({ id })
    await test.setNextBlockTimestamp({ timestamp: head.timestamp + 1n })
    await test.mine({ blocks: 1 })
    for (const serializedTransaction of kept) {
      await client.waitForTransactionReceipt({
        hash: await client.sendRawTransaction({ serializedTransaction }),
      })
    }
    await test.mine({ blocks: undone })
    return undone > 0
  })
}

/** Fees leap between a settlement's signing and its arrival. It counts once the node has signed it again. */
export const spikeGas: Fault = async (scene, dice) => {
  const { chain, provider } = scene.world
  const setFee = async (baseFeePerGas: bigint): Promise<void> => {
    await chain.test.setNextBlockBaseFeePerGas({ baseFeePerGas })
    await chain.test.mine({ blocks: 1 })
  }
  const multiple = BigInt(dice.between(10, 40))
  let stuck: { slot: string; raw: Hex } | undefined
  let isReplaced = false
  provider.onTransaction = async (raw) => {
    const from = await recoverTransactionAddress({ serializedTransaction: raw as `0x02${string}` })
    if (!isNodes(scene.world, from)) return
    const { nonce, maxFeePerGas = 0n } = parseTransaction(raw)
    const slot = `${from} ${nonce}`
    if (stuck) isReplaced ||= stuck.slot === slot && stuck.raw !== raw
    else {
      stuck = { slot, raw }
      await setFee(maxFeePerGas * multiple)
    }
  }
  void settleOne(scene, dice)
  if (await until(() => stuck, 3000)) await until(() => isReplaced, 6000)
  provider.onTransaction = undefined
  await provider.alone(() => setFee(parseGwei('0.1')))
  return isReplaced
}

/** The sessions that were open at the last look, and how many there had been. */
const seen = new WeakMap<World, { open: Session[]; count: bigint }>()

async function openSessions(world: World): Promise<Session[]> {
  const before = seen.get(world) ?? { open: [], count: 0n }
  const count = await Sessions.count(world.chain)
  const fresh = Array.from({ length: Number(count - before.count) }, (_, n) => before.count + 1n + BigInt(n))
  const ids = [...before.open.map(({ id }) => id), ...fresh]
  const sessions = await pMap(ids, (id) => Sessions.get(world.chain, id), { concurrency: 4 })
  const open = sessions.filter((session): session is Session => session?.status === 'open')
  seen.set(world, { open, count })
  return open
}

/**
 * Brings the oldest session near its expiry and gives the nodes `graceMs` to settle. Then the expiry comes, and a
 * stranger reclaims whatever is still open, so a voucher that was not redeemed is lost.
 */
export async function runOutTheClock(world: World, graceMs: number): Promise<boolean> {
  const { chain, provider } = world
  const open = await openSessions(world)
  if (open.length === 0) return false
  const expiry = Math.min(...open.map(({ expiresAt }) => expiresAt)) + 300
  const travelTo = (time: number): Promise<void> =>
    provider.alone(async () =>
      chain.travel(Math.max(0, time - Number((await chain.client.getBlock()).timestamp))),
    )
  const expiring = async (): Promise<Session[]> =>
    (await openSessions(world)).filter(({ expiresAt }) => expiresAt <= expiry)

  await travelTo(expiry - lastSeconds)
  await until(async () => (await expiring()).length === 0, graceMs, 700)
  await travelTo(expiry)
  for (const { id } of await expiring()) {
    // Its buyer may be quicker.
    await Chain.send(chain, chain.deployer, Sessions.reclaimCall(chain, id)).catch(() => {})
  }
  return true
}

export const moveClock: Fault = ({ world }) => runOutTheClock(world, 45_000)
