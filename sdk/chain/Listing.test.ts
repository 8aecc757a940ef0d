import { afterAll, expect, it } from 'vitest'
import { person, startChain } from '../../test/chain.ts'
import * as Chain from './Chain.ts'
import * as Listing from './Listing.ts'
import * as Operators from './Operators.ts'
import * as Ratings from './Ratings.ts'
import * as Services from './Services.ts'
import * as Stakes from './Stakes.ts'
import * as Token from './Token.ts'

const t = await startChain()
afterAll(t.stop)

async function offer(usdc?: bigint) {
  const endpoint = (id: bigint) => `https://example.com/s/${id}/mcp`
  return {
    owner: await t.buyer({ usdc }),
    hotKey: person(),
    category: 'mcp:text',
    endpoint,
    pricePerCall: 2000n,
  }
}

it('stakes, registers and lists, and sends nothing the second time', async () => {
  const options = await offer()
  const service = await Listing.publish(t, options)
  expect(await Services.get(t, service.id)).toEqual(service)
  expect(await Operators.ofHotKey(t, options.hotKey.address)).toBe(options.owner.address)

  const sent = await t.client.getTransactionCount(options.owner)
  expect(await Listing.publish(t, options)).toEqual(service)
  expect(await t.client.getTransactionCount(options.owner)).toBe(sent)
})

it('brings stake, profile, price and sale up to date', async () => {
  const options = await offer()
  const { id, operator } = await Listing.publish(t, options)
  await Chain.send(t, options.owner, Services.setActiveCall(t, id, false))
  await Chain.send(t, options.owner, Stakes.unbondCall(t, operator, 1n))

  await Listing.publish(t, { ...options, pricePerCall: 3000n, profileURI: 'https://example.com' })
  expect(await Services.ofOperator(t, operator)).toMatchObject([{ id, pricePerCall: 3000n, active: true }])
  expect(await Operators.get(t, operator)).toMatchObject({ active: true, profileURI: 'https://example.com' })
})

it('gives sellers who list at once an endpoint with their own id', async () => {
  const offers = await Promise.all([offer(), offer(), offer()])
  for (const { id } of await Promise.all(offers.map((options) => Listing.publish(t, options)))) {
    expect(await Services.get(t, id)).toMatchObject({ endpoint: `https://example.com/s/${id}/mcp` })
  }
})

it('says what stake is missing', async () => {
  await expect(Listing.publish(t, await offer(2_500_000n))).rejects.toThrow(/needs \$10.00 .* holds \$2.50/)
})

it("leaves a running node's hot key alone until its owner replaces it", async () => {
  const [options, hotKey] = [await offer(), person()]
  const service = await Listing.publish(t, options)
  await expect(Listing.publish(t, { ...options, hotKey })).rejects.toThrow('already settles with')

  const consent = await Operators.consent(t, hotKey, service.operator)
  await Chain.send(t, options.owner, Operators.setHotKeyCall(t, hotKey.address, consent))
  expect(await Listing.publish(t, { ...options, hotKey })).toEqual(service)
  expect(await Operators.ofHotKey(t, options.hotKey.address)).toBeUndefined()
})

it('earns its delegators rewards and itself a score', async () => {
  const [service, delegator, buyer] = [
    await t.service(),
    await t.buyer({ usdc: 5_000_000n }),
    await t.buyer(),
  ]
  const stake = () => Stakes.get(t, service.operator, delegator.address)
  await Stakes.add(t, delegator, service.operator, 5_000_000n)
  expect(await stake()).toMatchObject({ staked: 5_000_000n, warming: 5_000_000n })
  await t.travel(2 * 86_400)
  for (const [amount, score] of [
    [30_000n, 100],
    [10_000n, 50],
  ] as const) {
    const { id } = await t.session({ buyer, service })
    await t.settle(await t.voucher(buyer, id, amount))
    await Chain.send(t, buyer, Ratings.rateCall(t, id, score))
  }
  const tally = { score: 87.5, count: 2, payers: 1, weight: 40_000n }
  expect([await Ratings.ofService(t, service.id), await Ratings.ofOperator(t, service.operator)]).toEqual([
    tally,
    tally,
  ])

  await Chain.send(t, delegator, Stakes.unbondCall(t, service.operator, 5_000_000n))
  expect(await stake()).toMatchObject({ staked: 0n, unbonding: 5_000_000n, claimable: 4000n })
  await Chain.send(t, delegator, Stakes.claimCall(t, service.operator))
  await t.travel(86_400)
  await Chain.send(t, delegator, Stakes.withdrawCall(t, service.operator))
  expect(await Token.balance(t, delegator.address)).toBe(5_004_000n)
})
