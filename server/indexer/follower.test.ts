import { createPublicClient, custom, type PublicClient, zeroHash } from 'viem'
import { afterAll, expect, test } from 'vitest'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as Operators from '../../sdk/chain/Operators.ts'
import * as Ratings from '../../sdk/chain/Ratings.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Stakes from '../../sdk/chain/Stakes.ts'
import type { Service } from '../../sdk/protocol/Service.ts'
import { type Person, person, startChain } from '../../test/chain.ts'
import { createDatabase } from '../../test/database.ts'
import { operatorPage } from '../catalogue/operator.ts'
import { servicePage } from '../catalogue/service.ts'
import { type Database, units } from '../database.ts'
import { Follower } from './follower.ts'

const [t, { db, stop }] = await Promise.all([startChain(), createDatabase()])
afterAll(() => Promise.all([t.stop(), stop()]))

/** A new follower each time, as after a restart. */
async function sync(into = db, client: PublicClient = t.client) {
  const follower = new Follower(into, { ...t, client })
  while (await follower.step());
}

async function trade(buyer: Person, service: Service, calls: bigint, score?: number) {
  const session = await t.session({ buyer, service })
  await t.settle(await t.voucher(buyer, session.id, calls * service.pricePerCall))
  if (score !== undefined) await Chain.send(t, buyer, Ratings.rateCall(t, session.id, score))
  return session
}

/** All that the index takes from the chain. */
async function contents(from: Database) {
  return {
    operators: await from.operator.findMany({ orderBy: { address: 'asc' }, omit: { nextProfileAt: true } }),
    stakes: await from.stake.findMany({ orderBy: [{ operator: 'asc' }, { delegator: 'asc' }] }),
    services: await from.service.findMany({ orderBy: { id: 'asc' } }),
    sessions: await from.session.findMany({ orderBy: { id: 'asc' } }),
    days: await from.serviceDay.findMany({
      where: { calls: { not: 0 } },
      orderBy: [{ serviceId: 'asc' }, { day: 'asc' }],
    }),
    earnings: await from.operatorDay.findMany({
      where: { gross: { not: 0 } },
      orderBy: [{ operator: 'asc' }, { day: 'asc' }],
    }),
    spending: await from.clientDay.findMany({
      where: { spent: { not: 0 } },
      orderBy: [{ client: 'asc' }, { day: 'asc' }, { serviceId: 'asc' }],
    }),
    uses: await from.delegationUse.findMany({ orderBy: { firstBlock: 'asc' } }),
    accounts: await from.account.findMany({ orderBy: { address: 'asc' } }),
    keys: await from.sessionKey.findMany({ orderBy: { key: 'asc' } }),
  }
}

async function rebuilt(client?: PublicClient) {
  const fresh = await createDatabase()
  await sync(fresh.db, client)
  return contents(fresh.db).finally(fresh.stop)
}

function through(
  intercept: (request: { method: string; params: never }, pass: () => Promise<unknown>) => Promise<unknown>,
) {
  return createPublicClient({
    transport: custom(
      { request: (request) => intercept(request, () => t.client.request(request)) },
      { retryCount: 0 },
    ),
  })
}

const service = await t.service()
const [alice, bob] = [await t.buyer(), await t.buyer()]

test('sessions, their split and their ratings are indexed as the chain has them', async () => {
  const first = await trade(alice, service, 30n, 100)
  await sync()
  await trade(alice, service, 10n, 60)
  await trade(bob, service, 0n, 0)
  const open = await t.session({ buyer: bob, service })
  await sync()

  const page = await servicePage(db, service.id)
  expect(page).toMatchObject({
    calls: 40n,
    revenue: 40_000n,
    payers: 1,
    ratings: 3,
    rating: 90,
    listed: true,
  })
  expect(page?.rating).toBe((await Ratings.ofService(t, service.id)).score)
  expect(page?.days).toHaveLength(30)
  expect(page?.days.reduce((sum, day) => sum + day.revenue, 0n)).toBe(40_000n)
  expect(page?.settlements.map(({ calls, score }) => [calls, score])).toEqual([
    [0n, 0],
    [10n, 60],
    [30n, 100],
  ])
  const row = await db.session.findUniqueOrThrow({ where: { id: first.id } })
  expect([row.client, units(row.protocolFee), row.expiresAt.getTime()]).toEqual([
    alice.address,
    1500n,
    first.expiresAt * 1000,
  ])
  expect(await db.session.findUnique({ where: { id: open.id } })).toMatchObject({
    status: 'open',
    closedAt: null,
  })
})

test('many tiny sessions that an operator rates itself barely move its score', async () => {
  const own = await t.service()
  await trade(alice, own, 100n, 20)
  await Chain.send(t, t.operator, Services.updateCall(t, own.id, { ...own, pricePerCall: 1n }))
  for (let count = 0; count < 5; count++) await trade(bob, { ...own, pricePerCall: 1n }, 1n, 100)
  await sync()
  expect(await servicePage(db, own.id)).toMatchObject({ rating: 20, ratings: 6, payers: 2 })
})

test("an operator's page says why its services are missing", async () => {
  const owner = await t.buyer()
  const theirs = await t.service({ owner, hotKey: person() })
  await Stakes.add(t, alice, owner.address, 7_000_000n)
  await sync()
  expect(await operatorPage(db, owner.address, 1)).toMatchObject({
    delegated: 7_000_000n,
    delegators: [{ address: alice.address, amount: 7_000_000n }],
    services: [{ listed: true }],
  })

  await Chain.send(t, owner, Stakes.unbondCall(t, owner.address, 1n))
  await sync()
  const [hidden] = (await operatorPage(db, owner.address, 1))?.services ?? []
  expect(hidden).toMatchObject({ id: theirs.id, listed: false })
  expect(hidden?.problems).toEqual([{ effect: 'hidden', message: expect.stringContaining('minimum stake') }])
})

test('a new price is noted, and text that PostgreSQL cannot hold stops nothing', async () => {
  const fields = {
    ...service,
    category: 'a\0b\u202e',
    endpoint: 'https://a\0.test',
    descriptorURI: '\0',
    descriptorHash: zeroHash,
  }
  const odd = await t.service(fields)
  await sync()
  await Chain.send(t, t.operator, Services.updateCall(t, odd.id, { ...fields, pricePerCall: 2n ** 80n - 1n }))
  await sync()
  expect(await servicePage(db, odd.id)).toMatchObject({
    category: 'ab',
    price: 2n ** 80n - 1n,
    changes: [{ kind: 'price', before: '1000', after: `${2n ** 80n - 1n}` }],
  })
})

test('a chain that goes back, then another way, leaves the index as a rebuild would', async () => {
  const delegationId = `0x${'1'.repeat(64)}` as const
  const [stillOpen, abandoned] = [
    await t.session({ buyer: bob, service, delegationId }),
    await t.session({ buyer: bob, service }),
  ]
  const unrated = await trade(alice, service, 5n)
  await sync()
  const before = await contents(db)
  const id = await t.test.snapshot()

  const newcomer = await t.buyer()
  await t.service({ owner: newcomer, hotKey: person() })
  await t.settle(await t.voucher(bob, stillOpen.id, 9000n))
  await Chain.send(t, alice, Ratings.rateCall(t, unrated.id, 1))
  await sync()
  await trade(newcomer, service, 2n, 50)
  for (const buyer of [bob, newcomer]) await t.session({ buyer, service, delegationId })
  await Stakes.add(t, bob, t.operator.address, 5n)
  await Chain.send(t, t.operator, Operators.setProfileCall(t, 'https://moved.test'))
  await Chain.send(t, t.operator, Services.setActiveCall(t, service.id, false))
  const { owner, key, account } = await t.budget()
  await t.travel(7 * 3600)
  await Chain.send(t, bob, Sessions.reclaimCall(t, abandoned.id))
  await sync()
  expect(await contents(db)).toMatchObject({
    uses: [{ client: bob.address }, { client: newcomer.address }],
    accounts: [{ address: account, owner: owner.address }],
    keys: [{ account, key: key.address }],
    sessions: expect.arrayContaining([expect.objectContaining({ id: abandoned.id, status: 'reclaimed' })]),
  })
  const height = await t.client.getBlockNumber({ cacheTime: 0 })

  await t.test.revert({ id })
  await sync()
  expect(await contents(db)).toEqual(before)

  const fork = await t.test.snapshot()
  await trade(alice, service, 3n, 10)
  await sync()
  await t.test.revert({ id: fork })
  await trade(bob, service, 4n, 90)
  await t.test.mine({ blocks: Number(height) })
  await sync()
  expect(await contents(db)).toEqual(await rebuilt())
})

test('a reorg while logs are being read is not indexed', async () => {
  const id = await t.test.snapshot()
  const doomed = await t.session({ buyer: alice, service })
  let isDone = false
  const client = through(async ({ method }, pass) => {
    const answer = await pass()
    if (method !== 'eth_getLogs' || isDone) return answer
    isDone = true
    await t.test.revert({ id })
    return answer
  })
  await new Follower(db, { ...t, client }).step()
  expect(isDone).toBe(true)
  expect(await db.session.findUnique({ where: { id: doomed.id } })).toBeNull()
})

test('a provider that limits ranges and leaves out times gives the same index', async () => {
  const client = through(async ({ method, params }, pass) => {
    if (method !== 'eth_getLogs') return pass()
    const [{ fromBlock, toBlock }] = params as [{ fromBlock: string; toBlock: string }]
    if (Number(toBlock) - Number(fromBlock) >= 10) throw { code: -32005, message: 'range too wide' }
    return ((await pass()) as object[]).map((log) => ({ ...log, blockTimestamp: undefined }))
  })
  await sync()
  expect(await rebuilt(client)).toEqual(await contents(db))
})

test('followers that share a database count nothing twice', async () => {
  await trade(alice, service, 7n, 70)
  await Promise.all([sync(), sync(), sync()])
  expect(await contents(db)).toEqual(await rebuilt())
})

test('an RPC of another chain is refused, and the index is kept', async () => {
  const before = await contents(db)
  const client = through(async ({ method }, pass) => (method === 'eth_chainId' ? '0x1' : pass()))
  await expect(sync(db, client)).rejects.toThrow('The RPC serves chain 1')
  expect(await contents(db)).toEqual(before)
})
